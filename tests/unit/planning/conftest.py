import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._search import solver


@pytest.fixture(params=["exhaustive", "memetic"])
def either_search(request, monkeypatch):
    if request.param == "memetic":
        monkeypatch.setattr(solver, "is_tiny", lambda problem: False)

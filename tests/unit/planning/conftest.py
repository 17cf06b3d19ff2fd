from functools import partial

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._search.solver import solve

from tests import clouds


@pytest.fixture(params=[solve, clouds.GENETIC_ONLY], ids=["exhaustive", "memetic"])
def plan_by_either(request):
    return partial(clouds.plan_for, solver=request.param)

"""A pytest plugin that marks the tests which use the lab, so that they can be left out or kept on one worker."""

import pytest


@pytest.hookimpl(tryfirst=True)  # before -m and pytest-xdist read the marks
def pytest_collection_modifyitems(items):
    for item in items:
        if "lab" in item.fixturenames:
            item.add_marker(pytest.mark.lab)
            item.add_marker(pytest.mark.xdist_group("lab"))

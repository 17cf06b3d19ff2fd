"""A pytest plugin that marks the tests which use the lab, so that they can be left out."""

import pytest


@pytest.hookimpl(tryfirst=True)  # before -m reads the marks
def pytest_collection_modifyitems(items):
    for item in items:
        if "lab" in item.fixturenames:
            item.add_marker(pytest.mark.lab)

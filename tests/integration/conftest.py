import pytest


@pytest.fixture
def empty_lab(lab):
    """The lab with no server, group, zone or allocation, and every host enabled and up."""
    lab.reset()
    return lab

import pytest


@pytest.fixture
def globex(wi, org):
    """A second root, which org.owner owns too."""
    return wi.create_namespace(org.owner, "globex")

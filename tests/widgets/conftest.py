import pytest


@pytest.fixture
def item(wi, org):
    """An issue in acme/platform/api, written by the developer."""
    return wi.create_item(org.developer, org.api, "issue", "Title")

import pytest


@pytest.fixture
def new(wi, org):
    """`new("issue", parent, weight=3)` creates an item, in acme/platform unless told."""

    def create(type_, parent=None, namespace=None, **fields):
        fields |= {"parent_id": parent} if parent else {}
        return wi.create_item(org.system, namespace or org.platform, type_, type_, fields)

    return create

"""Fixtures for tests that need a few items."""

import pytest


@pytest.fixture
def new(wi, org):
    """`new("task", parent, weight=2)` creates an item as the system, titled as its type; by default
    an issue in acme/platform, where every type can live."""

    def create(type_="issue", parent=None, namespace=None, **fields):
        fields |= {"parent_id": parent} if parent else {}
        return wi.create_item(org.system, namespace or org.platform, type_, type_, fields)

    return create


@pytest.fixture
def new_issues(wi, org):
    def create(count):
        request = {"namespace_id": org.api, "type": "issue", "title": "Title"}
        return wi.create_items(org.system, [request] * count)

    return create

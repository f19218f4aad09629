"""Fixtures for tests that need a few items."""

import pytest


@pytest.fixture
def new(wi, org):
    """`new("task", org.web, weight=2)` creates an item as the system; by default an issue in
    acme/platform, where every type can live."""

    def create(type_="issue", namespace=org.platform, **fields):
        return wi.create_item(org.system, namespace, type_, "Title", fields)

    return create


@pytest.fixture
def new_issues(wi, org):
    def create(count):
        request = {"namespace_id": org.api, "type": "issue", "title": "Title"}
        return wi.create_items(org.system, [request] * count)

    return create

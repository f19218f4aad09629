from datetime import timedelta

import pytest

CREATED = "users_creating_work_items"


@pytest.fixture
def acme(wi, system):
    return wi.create_namespace(system, "acme")


@pytest.fixture
def project(wi, system, acme):
    return wi.create_namespace(system, "acme/api", "project")


@pytest.fixture
def ann(wi, system, acme):
    user = wi.create_user(system, "ann")
    wi.set_member(system, acme, user, "maintainer")
    return user


@pytest.fixture
def counted(wi, today):
    """The names that have users, with how many."""

    def read(kind="event", root=None):
        names = [row.name for row in wi.usage_definitions() if row.kind == kind]
        counts = {name: wi.unique_users(name, today, today + timedelta(1), root) for name in names}
        return {name: users for name, users in counts.items() if users}

    return read


def test_creating_an_item_counts_for_its_product_group_and_root(wi, acme, project, ann, counted):
    wi.create_item(ann, project, "issue", "One", {"labels": ["bug"], "weight": 3})
    assert counted() == counted(root=acme) == {CREATED: 1}
    assert counted("aggregate") == dict.fromkeys(
        ["users_work_items", "xmau_plan", "xmau_project_management"], 1
    )


def test_a_bulk_create_counts_for_every_type_and_root_in_it(wi, system, acme, ann, counted):
    other = wi.create_namespace(system, "other")
    wi.set_member(system, other, ann, "reporter")
    places = [(acme, "epic"), (acme, "epic"), (acme, "requirement"), (other, "requirement")]
    wi.create_items(ann, [{"namespace_id": n, "type": type, "title": "x"} for n, type in places])
    everything = {"users_work_items", "xmau_plan"}
    assert set(counted("aggregate", acme)) == everything | {"xmau_product_planning", "xmau_certify"}
    assert set(counted("aggregate", other)) == everything | {"xmau_certify"}


@pytest.mark.parametrize(
    ("fields", "events"),
    [
        ({"title": "New"}, ["work_item_title"]),
        ({"start_date": "2024-01-01"}, ["work_item_dates"]),
        ({"due_date": None}, ["work_item_dates"]),
        ({"labels": ["bug"], "weight": 0}, ["work_item_labels", "weight_estimate"]),
        ({"milestone": "v1"}, ["work_item_milestone"]),
        ({"iteration": "Sprint"}, ["work_item_iteration"]),
        ({"title": "Old", "due_date": "2024-02-01", "state": "closed", "description": "x"}, []),
    ],
)
def test_an_edit_records_an_event_for_each_field_that_it_changes(
    wi, system, acme, project, ann, counted, fields, events
):
    wi.create_milestone(system, acme, "v1")
    wi.create_iteration(system, acme, "Sprint")
    item = wi.create_item(system, project, "issue", "Old", {"due_date": "2024-02-01"})
    wi.update_item(ann, item, fields)
    assert counted(root=acme) == {f"users_updating_{event}": 1 for event in events}


def test_adding_a_to_do_is_an_event(wi, system, acme, project, ann, counted):
    wi.add_todo(ann, wi.create_item(system, project, "issue", "One"))
    assert counted(root=acme) == {"users_updating_work_item_todo": 1}


def test_the_system_actor_records_nothing(wi, system, project, ann, counted):
    item = wi.create_item(system, project, "issue", "Imported", {"author_id": ann})
    wi.update_item(system, item, {"title": "Changed"})
    assert counted() == {}


def test_a_write_that_rolls_back_records_nothing(connect, project, ann, counted):
    session = connect("read committed")
    session.create_item(ann, project, "issue", "One")
    session.rollback()
    assert counted() == {}


def test_after_a_move_events_count_for_the_new_root_and_old_ones_stay(
    wi, system, acme, ann, counted
):
    old = wi.create_namespace(system, "old")
    wi.set_member(system, old, ann, "reporter")
    # Too many items for the move to rewrite their copies of the root at once.
    items = wi.create_items(ann, [{"namespace_id": old, "type": "issue", "title": "x"}] * 150)
    wi.move_namespace(system, old, acme)
    wi.update_item(ann, items[0], {"title": "Moved"})
    for _ in ("before folding", "after"):
        assert counted(root=acme) == {"users_updating_work_item_title": 1}
        assert counted(root=old) == {CREATED: 1}
        wi.maintain()

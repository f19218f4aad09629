"""wi.work_item_facets follows every kind of write. Teardown's verify() compares all of its rows."""

import psycopg
import pytest

from pywi import errors


@pytest.fixture
def bugs(wi, org):
    return lambda: [row.id for row in wi.list_items(org.owner, org.acme, {"labels": "bug"})]


def test_a_list_follows_edits_moves_and_deletes(wi, org, bugs):
    item = wi.create_item(org.owner, org.api, "issue", "Crash", {"labels": ["bug"]})
    wi.update_item(org.owner, item, {"state": "closed", "weight": 2})
    wi.sql("UPDATE wi.work_items SET created_at = '2020-01-01T00:00Z'")
    wi.move_namespace(org.owner, org.api, org.acme)
    assert bugs() == [item]

    wi.update_item(org.owner, item, {"labels": ["ui"]})
    assert bugs() == []
    wi.delete_item(org.owner, item)
    assert wi.value("SELECT count(*) FROM wi.work_item_facets") == 0


def test_a_users_trigger_may_write_the_item_again(wi, org, bugs):
    wi.sql(
        """CREATE FUNCTION wi.triage() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
               UPDATE wi.work_items SET labels = '{bug}' WHERE id = NEW.id;
               RETURN NULL;
           END $$"""
    )
    wi.sql(
        """CREATE TRIGGER triage AFTER INSERT OR UPDATE ON wi.work_items
           FOR EACH ROW WHEN (NEW.labels <> '{bug}') EXECUTE FUNCTION wi.triage()"""
    )
    item = wi.create_item(org.owner, org.api, "issue", "Crash", {"labels": ["ui"]})
    wi.update_item(org.owner, item, {"labels": ["docs"]})

    assert bugs() == [item]
    assert wi.list_items(org.owner, org.acme, {"any": [{"labels": "ui"}, {"labels": "docs"}]}) == []


@pytest.mark.not_on_citus("TRUNCATE runs its trigger on the coordinator")
def test_truncating_the_items_empties_lists_and_counts(wi, org):
    wi.create_item(org.owner, org.api, "issue", "Crash", {"labels": ["bug"]})
    wi.sql("TRUNCATE wi.work_items CASCADE")

    assert wi.count_items(org.owner, org.acme) == 0
    assert wi.count_items(org.owner, org.acme, {"labels": "bug"}) == 0


@pytest.mark.parametrize("label", ["it's", "a | b", "!x & (y)", "back\\slash", "x:*", "nothing"])
def test_a_label_is_never_read_as_a_query(wi, org, label):
    wanted = wi.create_item(org.owner, org.api, "issue", "Has it", {"labels": [label]})
    other = wi.create_item(org.owner, org.api, "issue", "Lacks it", {"labels": ["a", "x:y"]})

    def ids(filter):
        return [row.id for row in wi.list_items(org.guest, org.acme, filter)]

    assert ids({"labels": [label]}) == [wanted]
    assert ids({"not": {"labels": [label]}}) == [other]
    assert ids({"any": [{"labels": [label]}, {"ids": []}]}) == [wanted]


def test_rows_name_only_the_parents_that_the_actor_may_read(wi, org):
    top = wi.create_item(org.owner, org.acme, "epic", "Hidden")
    epic = wi.create_item(org.owner, org.acme, "epic", "Shown", {"parent_id": top})
    issue = wi.create_item(org.owner, org.api, "issue", "Child", {"parent_id": epic})
    wi.set_member(org.owner, org.platform, org.stranger, "reporter")
    task = wi.create_item(org.owner, org.api, "task", "Leaf", {"parent_id": issue})

    def parents(rows):
        return {row.id: row.parent_id for row in rows}

    everything = {top: None, epic: top, issue: epic, task: issue}
    assert parents(wi.list_items(org.owner, org.acme)) == everything
    assert parents(wi.list_items(org.stranger, org.acme)) == {issue: None, task: issue}
    assert parents(wi.list_ancestors(org.owner, task)) == {top: None, epic: top, issue: epic}
    assert parents(wi.list_ancestors(org.stranger, task)) == {issue: None}
    assert parents(wi.list_children(org.stranger, issue)) == {task: issue}


def test_a_name_too_long_for_a_facet_is_refused(wi, org):
    item = wi.create_item(org.owner, org.api, "issue", "Crash")

    # Each of these notes is three characters in its normal form.
    with pytest.raises(errors.LimitExceeded, match="765 characters"):
        wi.update_item(org.owner, item, {"labels": ["\U0001d160" * 255]})
    with pytest.raises(psycopg.errors.CheckViolation):
        wi.sql("UPDATE wi.work_items SET labels = ARRAY[repeat('x', 256)]")


@pytest.mark.not_on_citus("truncates")
def test_truncating_on_an_old_snapshot_is_refused(wi, org, connect, bugs):
    old = connect("repeatable read")
    old.sql("SELECT 1")
    item = wi.create_item(org.owner, org.api, "issue", "Crash", {"labels": ["bug"]})

    with pytest.raises(errors.IsolationLevel):
        old.sql("TRUNCATE wi.work_items CASCADE")
    old.rollback()
    assert bugs() == [item]

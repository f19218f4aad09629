import json

import pytest

from pywi import errors
from tests.support.imports import github_issue
from tests.support.organisation import SYSTEM


def tables_holding(wi, text):
    """Every table of the install in which some row's text holds that."""
    tables = wi.column("SELECT tablename FROM pg_tables WHERE schemaname = %s", [wi.schema])
    query = 'SELECT count(*) FROM wi."{}" t WHERE t::text ~* %s'
    return [table for table in tables if wi.value(query.format(table), [text])]


def test_a_purged_root_leaves_no_text_and_only_the_accounts_that_are_used_elsewhere(load, wi, cli):
    secret = {"body": "zebra", "labels": ["zebra"], "type": "Zebra", "milestone": "Zebra"}
    issues = [github_issue(1, "Zebra", user={"login": "zebra"}, **secret), github_issue(2)]
    load(issues, into="zebra/app")
    load([github_issue(1)], "--match-users", into="other")
    wi.update_item(SYSTEM, load.id("zebra/app#1"), {"description": "zebra again"})
    assert "users" in tables_holding(wi, "zebra")

    assert cli("purge", "zebra", input="n\n").exit_code == 1
    assert "not a root" in cli("purge", "zebra/app", "--yes").output
    assert "namespaces 2, items 2, users 1" in cli("purge", "zebra", "--yes").output

    assert tables_holding(wi, "zebra") == []
    assert load.username(load.item("other#1")["author_id"]) == "mona"


def test_an_erased_user_is_in_no_table_and_their_work_stays(wi, org, cli):
    user = 987654321
    wi.sql("INSERT INTO wi.users (id, username, name) VALUES (%s, 'zoe', 'Zoe Zebra')", [user])
    wi.set_member(SYSTEM, org.acme, user, "maintainer")
    wi.create_custom_field(user, org.acme, "Tester", "user")
    fields = {"assignees": [user, org.guest], "confidential": True, "idempotency_key": "k"}
    item = wi.create_item(user, org.api, "issue", "Hers", fields | {"custom": {"Tester": user}})
    other = wi.create_item(org.owner, org.api, "issue", "Not hers", {"assignees": [user]})
    wi.update_item(user, other, {"state": "closed", "description": "Edited"})
    wi.convert_item(user, other, "test_case")
    wi.link_items(user, item, wi.create_item(org.owner, org.web, "task", "Linked"))
    wi.create_note(user, item, "Kept")
    wi.set_reaction(user, item, "tada")
    wi.log_time(user, item, 60)

    assert cli("erase-user", "zoe", "--yes").exit_code == 0

    assert tables_holding(wi, f"\\m{user}\\M|zoe") == []
    assert wi.get_item(SYSTEM, item)["assignees"] == [org.guest]
    assert [note.body for note in wi.list_notes(SYSTEM, item)] == ["Kept"]
    assert len(wi.item_history(SYSTEM, item)) > 3


def test_notes_go_on_request_and_a_rerun_does_not_bring_the_user_back(load, wi, org):
    comment = {
        "author": {"login": "mona"},
        "body": "My address",
        "createdAt": "2024-01-02T00:00:00Z",
    }
    load([github_issue(1, comments=[comment])])
    mona = wi.user_id(SYSTEM, "mona")
    with pytest.raises(errors.Forbidden):
        wi.erase_user(org.owner, mona)
    wi.erase_user(SYSTEM, mona, delete_notes=True)

    load(json.dumps([github_issue(1, "Changed", comments=[comment]), github_issue(2)]))

    assert tables_holding(wi, "mona|My address") == []
    assert (load.item(1)["title"], load.item(2)["author_id"]) == ("Changed", None)

import json
import stat

import pytest
from click.testing import CliRunner

from pywi.cli import main
from tests.support.imports import SAMPLES, sample
from tests.support.organisation import SYSTEM


@pytest.fixture
def elsewhere(empty_dsn):
    """Runs a command on another install, and returns what it prints."""

    def run(*arguments, **options):
        result = CliRunner(env={"PYWI_DSN": empty_dsn}).invoke(main, list(arguments), **options)
        assert result.exit_code == 0, result.output
        return result.stdout

    run("install")
    return run


@pytest.fixture
def busy(wi, org):
    """The organisation with something of everything in it."""
    owner, guest, acme, api = org.owner, org.guest, org.acme, org.api
    wi.set_member(owner, api, org.stranger, "guest", "2999-01-01T00:00:00Z")
    wi.create_label(owner, acme, "bug", {"color": "#ff0000", "description": "Broken"})
    wi.create_milestone(owner, acme, "v1", {"due_date": "2030-01-31"})
    wi.create_iteration(owner, org.platform, "Week 1", {"state": "closed"})
    wi.create_status(owner, acme, "Review", "in_progress", {"next": ["Done"], "position": 2})
    wi.create_type(owner, acme, "Risk", {"widgets": ["labels", "status", "hierarchy"]})
    wi.set_hierarchy_restriction(owner, acme, "epic", "Risk", {"cross_hierarchy_enabled": True})
    wi.create_custom_field(owner, acme, "Tester", "user")
    wi.create_custom_field(owner, acme, "Areas", "multi_select", {"options": ["z", "a"]})
    wi.create_custom_field(owner, acme, "Cost", "number", {"types": ["issue"]})

    epic = wi.create_item(
        owner, acme, "epic", "Epic", {"color": "#00ff00", "start_date": "2029-01-01"}
    )
    fields = {
        "description": "Ünïcode\r\n\u2028\\u0000",
        "labels": ["bug", "new::one"],
        "assignees": [org.developer, guest],
        "milestone": "v1",
        "iteration": "Week 1",
        "status": "Review",
        "weight": 3,
        "time_estimate": 60,
        "parent_id": epic,
        "custom": {"Tester": org.maintainer, "Areas": ["a", "z"], "Cost": 1.5},
    }
    issue, converted = (wi.create_item(owner, api, "issue", title, fields) for title in "AB")
    risk = wi.create_item(owner, api, "Risk", "Risk", {"parent_id": epic, "confidential": True})
    wi.convert_item(owner, converted, "Risk")
    wi.reorder_child(owner, risk, None)
    wi.rank_item(owner, risk, None)
    wi.update_item(org.reporter, issue, {"description": "Edited"})

    moved = wi.create_item(guest, org.web, "issue", "Moved")
    wi.move_item(owner, moved, api)
    wi.mark_duplicate(owner, moved, issue)
    wi.delete_item(owner, wi.create_item(owner, org.web, "issue", "Deleted"))
    result = wi.create_item(owner, org.web, "key_result", "Result", {"progress": 40})
    wi.link_items(owner, result, issue)
    wi.link_items(owner, issue, wi.create_item(owner, org.web, "task", "Blocked"), "blocks")
    wi.add_test_report(owner, wi.create_item(owner, api, "requirement", "Must"), "failed")

    question = wi.create_note(guest, issue, "Why?")
    wi.update_note(owner, wi.create_note(owner, issue, "So", {"reply_to_id": question}), "Because")
    wi.create_note(owner, issue, "Between us", {"internal": True})
    wi.set_reaction(guest, issue, "tada")
    wi.set_reaction(owner, issue, "eyes", True, question)
    wi.set_subscription(guest, issue, False)
    wi.add_todo(org.developer, issue)
    wi.log_time(org.developer, issue, 600, {"summary": "Looked"})

    wi.update_type(owner, acme, "Risk", {"availability": "archived", "default_status": "Review"})
    wi.create_custom_field(owner, acme, "Size", "text", {"default": "M"})


def test_an_export_imports_into_another_install_and_exports_the_same_again(cli, busy, elsewhere):
    first = cli("export", "acme").stdout
    report = json.loads(elsewhere("import", "-", "--into", "copy", "--json", input=first))

    assert (report["created"], report["notices"]) == (8, [])
    assert elsewhere("export", "copy").split("\n") == first.split("\n")
    assert (
        json.loads(elsewhere("import", "-", "--into", "copy", "--json", input=first))["added"] == {}
    )
    assert elsewhere("export", "copy") == first
    elsewhere("verify")


def test_the_copy_answers_as_the_original_does(cli, wi, org, busy, load):
    load(cli("export", "acme").stdout, "--match-users", into="copy")

    def view(root, actor):
        rows = wi.list_items(actor, wi.namespace_id(SYSTEM, root), {"hidden_types": True}, "rank")
        items = [wi.get_item(actor, row.id) for row in rows]
        local = ("id", "reference", "lock_version", "namespace_id", "parent_id", "updated_by_id")
        local += ("duplicated_to_id", "linked_items", "current_user_todos", "due_date_source")
        return [{key: item[key] for key in item if key not in local} for item in items]

    for actor in (org.owner, org.guest):
        assert view("copy", actor) == view("acme", actor)
    assert load.item("copy/platform/web#1")["title"] == "Moved"
    assert wi.create_item(SYSTEM, wi.namespace_id(SYSTEM, "copy/platform/web"), "task", "Next")
    assert load.item("copy/platform/web#5")["title"] == "Next"

    converted = load.id("copy/platform/api#2")
    wi.convert_item(SYSTEM, converted, "issue")
    restored = wi.get_item(SYSTEM, converted)
    assert (restored["weight"], restored["milestone"], restored["custom"]["Cost"]) == (3, "v1", 1.5)
    assert restored["assignees"] == sorted([org.guest, org.developer])


def test_a_part_of_a_root_takes_what_it_inherits_and_counts_what_it_leaves(cli, wi, busy, load):
    exported = cli("export", "acme/platform/api")
    assert "Left out 5 parents, children and links" in exported.stderr

    other = wi.create_namespace(SYSTEM, "other")
    wi.create_item(SYSTEM, other, "issue", "Already here")
    wi.create_custom_field(SYSTEM, other, "Cost", "boolean")
    load(exported.stdout, into="other/api")

    item = load.item("other/api#1")
    assert (item["milestone"], item["custom"]["Cost (number)"]) == ("v1", 1.5)
    assert wi.get_item(SYSTEM, wi.create_item(SYSTEM, other, "issue", "New"))["custom"] == {}


def test_members_of_an_export_are_not_the_accounts_with_their_names(cli, wi, org, load):
    wi.create_item(org.owner, org.api, "issue", "Private")
    load(cli("export", "acme").stdout, into="copy")

    assert [row.reference for row in wi.list_items(org.owner, None)] == ["acme/platform/api#1"]


def test_an_export_that_is_cut_short_is_refused(cli, busy, load):
    lines = cli("export", "acme").stdout.split("\n")
    assert "cut short" in load.refusal("\n".join(lines[:-2]), into="copy")


def test_the_file_is_private_and_a_failed_export_leaves_it_alone(cli, org, tmp_path):
    file = tmp_path / "acme.jsonl"
    cli("export", "acme", "-o", file)
    written = file.read_text()

    assert cli("export", "nowhere", "-o", file).exit_code == 1
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (written, 0o600)
    assert list(tmp_path.iterdir()) == [file]


def test_the_real_exports_survive_the_round_trip(cli, load, elsewhere):
    sample("jira-cloud.csv")
    for name in ("jira-cloud.csv", "jira-small.csv", "github-rest-chinese.json"):
        load(SAMPLES / name, into=f"acme/{name}")
    first = cli("export", "acme").stdout
    elsewhere("import", "-", "--into", "acme", input=first)

    assert elsewhere("export", "acme").split("\n") == first.split("\n")


def test_a_custom_number_keeps_all_its_digits(cli, wi, org, load):
    exact = "1234567890.12345678901234567891"
    wi.create_custom_field(SYSTEM, org.acme, "Cost", "number")
    wi.value(
        "SELECT wi.create_item(%s::bigint, %s::bigint, 'issue', 'One', %s::jsonb)",
        [SYSTEM, org.acme, f'{{"custom": {{"Cost": {exact}}}}}'],
    )
    load(cli("export", "acme").stdout, into="copy")
    assert exact in cli("export", "copy").stdout


def test_a_later_export_clears_what_was_cleared_in_the_original(cli, wi, org, load):
    wi.create_milestone(SYSTEM, org.acme, "v1")
    fields = {"description": "Text", "due_date": "2024-05-01", "weight": 3, "milestone": "v1"}
    lists = {"labels": ["bug"], "assignees": [org.owner]}
    parent = wi.create_item(SYSTEM, org.api, "issue", "Parent", fields | lists)
    child = wi.create_item(SYSTEM, org.api, "task", "Child", {"parent_id": parent})
    other = wi.create_item(SYSTEM, org.api, "issue", "Other")
    wi.link_items(SYSTEM, parent, other, "blocks")
    load(cli("export", "acme").stdout, into="copy")

    wi.update_item(SYSTEM, parent, dict.fromkeys(fields) | {key: [] for key in lists})
    wi.set_parent(SYSTEM, child, None)
    wi.unlink_items(SYSTEM, parent, other)
    load(cli("export", "acme").stdout, into="copy")

    copy = load.item("copy/platform/api#1")
    assert [key for key in fields | lists if copy[key]] == []
    assert load.item("copy/platform/api#2")["parent_id"] is None
    assert load.links("copy/platform/api#1") == []


def test_an_export_cannot_steer_the_terminal_that_shows_it(cli, wi, org, load):
    text = "a\x9b31m\u202eb"
    wi.create_item(SYSTEM, org.api, "issue", "One", {"description": text})
    exported = cli("export", "acme").stdout
    load(exported, into="copy")

    assert exported.isascii()
    assert load.item("copy/platform/api#1")["description"] == text


def test_an_item_that_moved_between_two_exports_is_not_imported_twice(cli, wi, org, load):
    item = wi.create_item(SYSTEM, org.api, "issue", "One")
    load(cli("export", "acme").stdout, into="copy")
    wi.move_item(SYSTEM, item, org.web)
    wi.update_item(SYSTEM, item, {"title": "Moved"})
    report = load(cli("export", "acme").stdout, into="copy")

    copies = wi.list_items(SYSTEM, wi.namespace_id(SYSTEM, "copy"))
    assert [row.title for row in copies] == ["Moved"]
    assert "not carried over: moves to another namespace" in report["notices"]


@pytest.fixture
def long_discussion(wi, org):
    item = wi.create_item(org.owner, org.api, "issue", "Logs")
    bodies = [letter * 2**20 for letter in "abcdefghijklmnopq"]
    wi.create_notes(SYSTEM, [{"item_id": item, "body": body} for body in bodies])
    return bodies


def test_an_item_with_17_mib_of_notes_imports_back(cli, load, long_discussion):
    load(cli("export", "acme").stdout, into="copy")
    assert [body for _, body in load.notes("copy/platform/api#1")] == long_discussion


def test_an_item_that_an_import_would_refuse_fails_the_export(cli, long_discussion, monkeypatch):
    monkeypatch.setattr("pywi.cli.export.MAX_EXPORTED_BYTES", 2**20)
    result = cli("export", "acme")
    assert result.exit_code == 1
    assert "item platform/api#1 is larger than the limit of 1 MiB" in result.stderr

import json

import pytest

from pywi import errors
from pywi.importing.load import import_file
from pywi.importing.source import MAX_RECORD_BYTES
from tests.support import blocked
from tests.support.imports import github_issue
from tests.support.organisation import SYSTEM

ISSUES = [github_issue(number) for number in range(1, 101)]


def with_record_50(**fields):
    return [*ISSUES[:49], ISSUES[49] | fields, *ISSUES[50:]]


def test_a_dry_run_reports_the_same_and_changes_nothing(load):
    before = load.everything()
    dry = load(ISSUES[:3], "--dry-run")

    assert load.everything() == before
    assert dry | {"dry_run": False} == load(ISSUES[:3])


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"title": " "}, "title"),
        ({"title": "x" * 1025}, "title"),
        ({"body": "x" * (2**20 + 1)}, "description"),
        ({"state": "pending"}, "state"),
        ({"created_at": "yesterday"}, "created_at"),
        ({"labels": [{"name": "bug", "color": "reddish"}]}, "color"),
        ({"labels": [{"id": 1}]}, "name"),
    ],
)
def test_a_bad_record_is_named_with_its_field_and_nothing_is_imported(load, fields, field):
    line = load.refusal(with_record_50(**fields))
    assert "record 50" in line
    assert field in line


@pytest.mark.parametrize("character", [0, 0xD83D, 0xDE00])
def test_what_postgresql_cannot_store_is_removed_and_reported(load, character):
    report = load(with_record_50(body=f"a{chr(character)}b"))

    assert (report["created"], load.item(50)["description"]) == (100, "ab")
    [notice] = report["notices"].values()
    assert notice["examples"] == ["record 50 (#50), description"]


@pytest.mark.parametrize("above", ["", "Here is the list:\n\n"])
@pytest.mark.parametrize("data", [f"json\n{json.dumps(ISSUES[:2])}", "\nTitle,Tags\nOne,bug"])
def test_data_saved_inside_a_markdown_fence_is_refused_for_that(load, above, data):
    assert "inside a Markdown fence" in load.refusal(f"{above}```{data}\n```\n")


def test_a_fence_in_a_cell_is_text(load):
    load('Title,Description\nOne,"Run:\n```\nls\n```"\n')
    assert load.item(1)["description"] == "Run:\n```\nls\n```"


def test_a_file_that_is_cut_short_imports_nothing(load):
    assert "record 100 is not valid JSON" in load.refusal(json.dumps(ISSUES)[:-30])


@pytest.mark.parametrize("start", ['[{"number": 1, "title": "T", "body": "', 'Title,Notes\nT,"'])
def test_a_record_past_the_limit_is_refused(load, start):
    assert "limit of 16 MiB" in load.refusal(start + "x" * (MAX_RECORD_BYTES + 2**21))


def test_depth_is_limited_and_brackets_and_escapes_in_long_text_do_not_count(load):
    assert "nested deeper" in load.refusal('[{"title": "T", "x": ' + "[" * 100_000)

    body = '[{"\\ud800 😀 plain text to end a chunk on' * 15_000
    load([github_issue(1, body=body), github_issue(2, body=body[5:])])
    assert [load.item(n)["description"] for n in (1, 2)] == [body, body[5:]]


def test_an_interrupted_import_leaves_nothing(load, wi, tmp_path):
    def interrupt(step, done, total):
        if step == "items" and done:
            raise KeyboardInterrupt

    (tmp_path / "issues.json").write_text(json.dumps(ISSUES))
    before = load.everything()
    with pytest.raises(KeyboardInterrupt):
        import_file(wi, tmp_path / "issues.json", "acme/app", progress=interrupt)
    assert load.everything() == before


def test_an_unfinished_import_cannot_be_committed(wi):
    with pytest.raises(errors.InvalidArgument, match="not finished"):
        wi.start_import(SYSTEM, "acme", "mine")


def test_a_cycle_of_parents_is_refused(load):
    assert "cycle" in load.refusal("ID,Title,Parent\n1,One,2\n2,Two,3\n3,Three,1\n4,Four,\n")


def test_a_link_that_breaks_a_rule_is_left_out_and_reported(load):
    header = "Summary,Issue key,Outward issue link (Blocks)\n"
    report = load(header + "A,AB-1,AB-2\nB,AB-2,AB-3\nC,AB-3,AB-1\nD,AB-4,AB-4\n")

    assert report["added"]["links"] == 2
    assert report["notices"]["not carried over: links that break a rule"]["count"] == 2


def test_new_namespaces_are_private_even_under_a_public_group(load, wi):
    public = wi.create_namespace(SYSTEM, "acme", "group", {"visibility": "public"})
    load(ISSUES[:1], into="acme/team/app")
    assert wi.list_items(None, public) == []


def test_an_imported_name_is_not_the_account_that_has_it_unless_asked(load, wi):
    mona, lisa = (wi.create_user(SYSTEM, name) for name in ("Mona", "lisa"))
    load(ISSUES[:1])
    load(ISSUES[:1], into="acme/second")
    assert load.username(load.item(1)["author_id"]) == "mona-github"
    assert load.item("acme/second#1")["author_id"] == load.item(1)["author_id"]

    load(ISSUES[:1], "--match-users")
    assert load.item(1)["author_id"] == mona
    load(ISSUES[:1], "--user", "mona=lisa")
    assert load.item(1)["author_id"] == lisa
    assert 'no user "moan"' in load.refusal(ISSUES[:1], "--user", "moan=lisa")


def test_a_widget_that_the_root_switched_off_stays_off(load, wi, org):
    wi.update_type(org.owner, org.acme, "issue", {"remove_widgets": ["labels"]})
    report = load([github_issue(1, labels=["bug"])])

    assert "labels" not in load.item(1)
    assert any("labels, whose widget" in what for what in report["notices"])


def test_two_imports_of_one_file_at_once_make_each_item_once(wi, connect, tmp_path):
    path = tmp_path / "issues.json"
    path.write_text(json.dumps(ISSUES[:5]))
    first, second = connect(), connect()
    with first.connection.transaction():
        import_file(first, path, "acme/app")
        waiting = blocked(second, import_file, second, path, "acme/app")

    assert waiting.result()["unchanged"] == 5


def test_an_application_imports_its_own_records_in_sql_as_the_system_actor(app, org):
    records = [
        {"kind": "item", "key": "b", "title": "Child", "type": "task", "parent": {"key": "a"}},
        {"kind": "item", "key": "a", "title": "Parent", "number": 7, "author": "ann"},
    ]
    with pytest.raises(errors.Forbidden):
        app.start_import(org.owner, "acme/old", "legacy")
    with app.connection.transaction():
        run = app.start_import(SYSTEM, "acme/old", "legacy")
        app.add_import_records(SYSTEM, run, records)
        assert app.finish_import(SYSTEM, run)["created"] == 2

    child = app.get_item(org.owner, app.item_id(org.owner, "acme/old#8"))
    assert child["parent_id"] == app.item_id(org.owner, "acme/old#7")


def test_a_record_of_many_small_parts_in_a_wrapper_is_held_to_the_limit(load):
    large = github_issue(101, extra=["x" * 2**16] * 280)
    assert "limit of 16 MiB" in load.refusal({"issues": [*ISSUES, large]})

import json

import pytest

from pywi import errors

SCHEME = {
    "version": 1,
    "types": [
        {"name": "Risk", "widgets": ["hierarchy", "status"], "remove_widgets": ["notes"]},
        {"name": "epic", "groups_only": False, "rolled_up": ["weight"]},
        {"name": "ticket", "availability": "archived"},
    ],
    "statuses": [
        {"name": "Open", "category": "to_do", "next": ["Fixed"]},
        {"name": "Fixed", "category": "done"},
    ],
    "custom_fields": [
        {"name": "Odds", "kind": "select", "options": ["Low", "High"], "types": ["Risk"]}
        | {"required": True, "default": "Low"}
    ],
    "hierarchy": [
        {"parent_type": "Risk", "child_type": "Risk", "maximum_depth": 2}
        | {"cross_hierarchy_enabled": False},
        {"parent_type": "issue", "child_type": "task", "allowed": False},
    ],
    "links": [
        {"source_type": "Risk", "target_type": "issue", "link_type": "relates_to"},
        {"source_type": "task", "target_type": "epic", "link_type": "blocks", "allowed": False},
    ],
}


@pytest.fixture
def apply(wi, org):
    def run(scheme, **options):
        changes = wi.apply_scheme(org.maintainer, org.acme, scheme, **options)
        return [change[:3] for change in changes]

    return run


def test_a_scheme_exports_as_it_was_written_and_applies_only_once(wi, org, apply):
    assert ("add", "types", "Risk") in apply(SCHEME)
    assert wi.export_scheme(org.guest, org.acme) == SCHEME
    assert apply(SCHEME) == []


def test_a_dry_run_reports_the_same_changes_and_keeps_none(wi, org, apply):
    predicted = apply(SCHEME, dry_run=True)
    assert wi.export_scheme(org.guest, org.acme) == {"version": 1}
    assert predicted == apply(SCHEME)


def test_what_a_scheme_leaves_out_is_removed_unless_it_is_merged(wi, org, apply):
    apply(SCHEME)
    more = {"statuses": [{"name": "Stuck", "category": "in_progress"}]}
    assert apply(more, merge=True) == [("add", "statuses", "Stuck")]
    assert ("remove", "types", "Risk") in apply({})
    assert wi.export_scheme(org.guest, org.acme) == {"version": 1}


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_scheme_that_items_would_break_is_refused_whole(wi, org, apply, dry_run):
    apply(SCHEME)
    wi.create_item(org.reporter, org.web, "Risk", "x")
    with pytest.raises(errors.InUse, match="acme/platform/web#1"):
        apply({"types": [{"name": "Other"}]}, dry_run=dry_run)
    assert wi.export_scheme(org.guest, org.acme) == SCHEME


def test_a_scheme_renames_and_respells_what_items_use(wi, org, apply):
    apply(SCHEME)
    id = wi.create_item(org.reporter, org.web, "Risk", "x", {"status": "Open"})
    text = json.dumps(SCHEME)
    for old, new in [("Risk", "Hazard"), ("Open", "OPEN"), ("Odds", "Chance"), ("Low", "low")]:
        text = text.replace(old, new)
    renamed = json.loads(text)
    renamed["types"][0]["renamed_from"] = "Risk"
    renamed["custom_fields"][0]["renamed_from"] = "Odds"

    assert [action for action, _, _ in apply(renamed)] == ["rename"] * 3 + ["change"]
    item = wi.get_item(org.guest, id)
    assert (item["type"], item["status"], item["custom"]) == ("Hazard", "OPEN", {"Chance": "low"})
    assert apply(renamed) == []


def test_a_built_in_name_in_any_case_means_the_built_in_type(wi, org, apply):
    assert apply({"types": [{"name": "Epic"}, {"name": "FEATURE"}]}) == []
    assert apply({"types": [{"name": "Epic", "description": "Big"}]}) == [
        ("change", "types", "epic")
    ]


def test_a_malformed_scheme_is_refused(apply):
    for scheme in [
        None,
        [],
        {"version": 2},
        {"types": {}},
        {"types": ["Risk"]},
        {"types": [{}]},
        {"types": [{"name": "a"}, {"name": "A"}]},
        {"statuses": [{"name": "a"}]},
        {"statuses": [{"name": "a", "category": "done", "next": ["To do"]}]},
        {"hierarchy": [{"parent_type": "issue"}]},
        {"links": [{"source_type": "issue", "target_type": ["nope"]}]},
    ]:
        pytest.raises(errors.InvalidArgument, apply, scheme)
    link = {"source_type": "issue", "target_type": "task", "depth": 1}
    for scheme in [{"kinds": []}, {"types": [{"name": "a", "widget": []}]}, {"links": [link]}]:
        pytest.raises(errors.UnknownKey, apply, scheme)


@pytest.mark.parametrize(
    ("name", "chain", "first_status"),
    [
        ("scrum", ["Epic", "Story", "Task"], "Backlog"),
        ("scrum", ["Epic", "Bug", "Task"], "Backlog"),
        ("safe", ["Epic", "Capability", "Feature", "Story"], "Funnel"),
    ],
)
def test_a_shipped_scheme_nests_its_types_and_rolls_up(wi, org, cli, name, chain, first_status):
    existing = wi.create_item(org.reporter, org.api, "issue", "x", {"status": "In progress"})
    assert cli("scheme", "apply", "acme", name).exit_code == 0

    ids = [None]
    for type in chain:
        ids.append(wi.create_item(org.reporter, org.platform, type, "x", {"parent_id": ids[-1]}))
    wi.update_item(org.reporter, ids[2] if name == "scrum" else ids[4], {"due_date": "2030-01-01"})
    wi.link_items(org.reporter, ids[1], ids[3], "blocks")

    epic = wi.get_item(org.guest, ids[1])
    assert (epic["type"], epic["status"], epic["due_date"]) == ("epic", first_status, "2030-01-01")
    assert wi.get_item(org.guest, existing)["status"] == "In progress"
    assert cli("scheme", "apply", "acme", name).output == "Nothing to change.\n"


def test_the_command_line_copies_a_scheme_between_roots(wi, org, cli, apply, tmp_path):
    other = wi.create_namespace(org.system, "other")
    apply(SCHEME)
    exported = cli("scheme", "export", "acme").output
    (tmp_path / "s.json").write_text(exported)

    assert "not made" in cli("scheme", "apply", "other", "-", "--dry-run", input=exported).output
    assert wi.export_scheme(org.system, other) == {"version": 1}
    assert (
        "groups_only: true -> false" in cli("scheme", "apply", "other", tmp_path / "s.json").output
    )
    assert wi.export_scheme(org.system, other) == SCHEME


def test_the_command_line_reports_a_bad_file_in_one_line(org, cli):
    for text in ["{", "null", '{"version": NaN}', "[" * 100_000]:
        result = cli("scheme", "apply", "acme", "-", input=text)
        assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert cli("scheme", "apply", "acme", "missing.json").exit_code == 1


def test_types_shows_the_matrix_and_the_hierarchy(org, cli, apply):
    apply(SCHEME)
    rows = [line.split() for line in cli("types", "acme/platform").output.splitlines()]
    assert ["Widget", "issue", "incident", "test_case", "requirement", "task"] in rows
    assert ["weight", "^", "^"] in rows
    assert ["Risk", "Risk", "2", "no"] in rows
    assert ["issue", "task", "yes"] not in rows
    assert "ticket (archived)" in cli("types", "acme", "--all").output
    assert len(json.loads(cli("types", "--json").output)["types"]) == 10


def test_a_name_stays_text_in_mermaid(org, cli, apply):
    name = '"]<b>'
    pair = {"parent_type": name, "child_type": name}
    apply({"types": [{"name": name}], "hierarchy": [pair]})
    lines = [line.strip() for line in cli("types", "acme", "--mermaid").output.splitlines()]
    assert lines[0] == "flowchart TD"
    assert {'t10["#34;#93;#60;b#62;"]', "t10 -.->|up to 9| t10", "t0 --> t4"} <= set(lines)

import csv
import io
import json

import pytest


@pytest.fixture
def items(wi, org):
    wi.create_milestone(org.owner, org.acme, "none")
    fields = {"labels": ["bug"], "assignees": [org.developer], "description": "It \x1b[31mburns"}
    wi.create_item(org.owner, org.api, "issue", "Login fails", fields)
    wi.create_item(
        org.reporter, org.web, "task", "=SUM(A1)", {"state": "closed", "milestone": "none"}
    )
    wi.create_item(org.owner, org.web, "issue", "[bold]Secret", {"confidential": True})


def titles(cli, *options):
    result = cli("list", *options, "--json")
    assert result.exit_code == 0, result.output
    return [item["title"] for item in json.loads(result.stdout)]


def test_each_option_narrows_or_orders_the_list(cli, items):
    expected = {
        (): ["[bold]Secret", "=SUM(A1)", "Login fails"],
        ("--state", "open"): ["[bold]Secret", "Login fails"],
        ("--type", "Task"): ["=SUM(A1)"],
        ("--label", "BUG", "--assignee", "developer"): ["Login fails"],
        ("--author", "reporter"): ["=SUM(A1)"],
        ("--milestone", "none"): ["=SUM(A1)"],
        ("--search", "failing"): ["Login fails"],
        ("--substring", "ecre"): ["[bold]Secret"],
        ("--filter", '{"not": {"labels": ["bug"]}}', "--as", "guest"): ["=SUM(A1)"],
        ("--sort", "created_asc", "--limit", "1"): ["Login fails"],
    }
    assert {options: titles(cli, "acme", *options) for options in expected} == expected
    assert titles(cli, "--as", "anonymous") == []


def test_a_table_shows_the_first_twenty_and_says_so_and_all_pages_through_the_rest(cli, wi, org):
    wi.create_items(org.owner, [{"namespace_id": org.api, "type": "issue", "title": "T"}] * 1001)

    table = cli("list", "acme")
    assert (table.stdout.count("api#"), "first 20" in table.stderr) == (20, True)
    assert len(titles(cli, "acme", "--all")) == 1001
    assert cli("list", "acme", "--count").stdout == "1001\n"


def test_counts_by_assignee_name_the_users(cli, items):
    lines = cli("list", "acme", "--count-by", "assignee").stdout.splitlines()
    assert [line.split() for line in lines[2:]] == [["(none)", "2"], ["developer", "1"]]


def test_explain_prints_the_plan_that_ran(cli, items):
    [step, *_] = json.loads(cli("list", "acme", "--explain", "--json").stdout)
    assert step["plan"] in cli("list", "acme", "--explain").stdout


def test_in_csv_text_stays_text(cli, items):
    rows = list(csv.DictReader(io.StringIO(cli("list", "acme", "--csv").stdout)))
    assert [(row["title"], row["author"], row["assignees"]) for row in rows] == [
        ("[bold]Secret", "owner", ""),
        ("'=SUM(A1)", "reporter", ""),
        ("Login fails", "owner", "developer"),
    ]


def test_csv_is_utf_8_with_the_mark_that_tells_excel_so(cli, wi, org):
    wi.create_item(org.owner, org.api, "issue", "Köln 障害")
    written = cli("list", "acme", "--csv").stdout_bytes
    assert written.startswith(b"\xef\xbb\xbfreference,")
    assert written.count(b"\xef\xbb\xbf") == 1
    assert "Köln 障害".encode() in written


def test_show_prints_fields_links_and_notes_and_no_escape_sequence(cli, wi, org, items):
    login, secret = (wi.item_id(org.owner, f"acme/platform/{ref}") for ref in ("api#1", "web#2"))
    wi.link_items(org.owner, login, secret, "blocks")
    wi.create_note(org.guest, login, "Me too")

    shown = cli("show", "acme/platform/api#1").stdout
    for text in (
        "Login fails",
        "developer",
        "It \\x1b[31mburns",
        "[bold]Secret",
        "guest, ",
        "Me too",
    ):
        assert text in shown
    assert "Secret" not in cli("show", "acme/platform/api#1", "--as", "guest").stdout
    as_json = json.loads(cli("show", "acme/platform/api#1", "--json").stdout)
    assert as_json == wi.get_item(org.system, login)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["list", "nowhere"], '"nowhere" not found'),
        (["list", "acme", "--sort", "size"], '"size"'),
        (["list", "acme", "--filter", '{"colour": 1}'], '"colour"'),
        (["list", "acme", "--as", "nobody"], 'user "nobody" not found'),
        (["show", "acme#9"], '"acme#9" not found'),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(cli, org, arguments, cause):
    result = cli(*arguments)
    [line] = result.output.splitlines()
    assert (result.exit_code, cause in line) == (1, True)


def test_a_huge_limit_is_no_limit(cli, wi, org):
    wi.create_item(org.owner, org.api, "issue", "The only one")

    assert "The only one" in cli("list", "acme", "--limit", 10**20).output

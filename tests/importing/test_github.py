import json

import pytest

from tests.support.imports import github_issue, sample
from tests.support.organisation import SYSTEM


def test_an_issue_keeps_its_number_people_dates_labels_and_milestone(load, wi):
    load(
        [
            github_issue(
                7,
                "Crash on start",
                body="Line one\r\nLine two",
                state="closed",
                state_reason="not_planned",
                closed_at="2024-01-20T08:00:00Z",
                closed_by={"login": "hubot"},
                assignees=[{"login": "hubot"}, {"login": "Mona"}],
                labels=[{"name": "bug", "color": "d73a4a", "description": "Broken"}],
                milestone={"title": "v1", "due_on": "2024-03-01T08:00:00Z", "state": "closed"},
                type={"name": "Bug"},
            )
        ]
    )

    item = load.item(7)
    expected = {
        "type": "Bug",
        "title": "Crash on start",
        "description": "Line one\r\nLine two",
        "state": "closed",
        "status": "Won't do",
        "labels": ["bug"],
        "milestone": "v1",
        "created_at": "2024-01-01T10:07:00+00:00",
        "updated_at": "2024-02-01T10:00:00+00:00",
        "closed_at": "2024-01-20T08:00:00+00:00",
    }
    assert {key: item[key] for key in expected} == expected
    assert load.username(item["author_id"]) == "mona"
    assert load.username(item["closed_by_id"]) == "hubot"
    assert sorted(map(load.username, item["assignees"])) == ["hubot", "mona"]
    assert wi.sql("SELECT color, description FROM wi.labels") == [("#d73a4a", "Broken")]
    assert wi.sql("SELECT due_date::text, state::text FROM wi.timeboxes") == [
        ("2024-03-01", "closed")
    ]


def test_importing_twice_keeps_the_numbers_and_the_next_one_follows_the_highest(load, wi):
    issues = [github_issue(number) for number in (500, 2, 3)]
    assert load(issues)["created"] == 3
    assert load(issues)["unchanged"] == 3

    wi.create_item(SYSTEM, wi.namespace_id(SYSTEM, "acme/app"), "issue", "Next")
    assert wi.column("SELECT iid FROM wi.work_items ORDER BY iid") == [2, 3, 500, 501]


def test_what_is_left_out_is_counted(load):
    report = load(
        [
            github_issue(1, comments=3, comments_content="added by a script"),
            github_issue(2, pull_request={"url": "https://example.org"}),
        ]
    )

    assert report["created"] == 1
    assert {what: notice["count"] for what, notice in report["notices"].items()} == {
        "not carried over: pull requests": 1,
        "not carried over: comments (the file holds only their number)": 3,
        'not carried over: the field "comments_content"': 1,
    }


ONE, TWO = github_issue(1), github_issue(2, milestone={"title": "v1", "number": 9})


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([ONE]) + json.dumps([TWO]),
        json.dumps([[ONE], [], [TWO]]),
        json.dumps({"title": "Backup", "issues": [ONE, TWO]}, indent=2),
        json.dumps({"total_count": 2, "items": [ONE, TWO]}),
        json.dumps({"data": {"repository": {"issues": {"nodes": [ONE, TWO]}}}}),
        f"{json.dumps(ONE)}\n{json.dumps(TWO)}\n",
        "\ufeff" + json.dumps([ONE, TWO], indent=1).replace("\n", "\r\n"),
    ],
    ids=["pages", "slurped", "wrapper", "search", "graphql", "lines", "bom"],
)
def test_issues_are_found_in_any_container(load, wi, text):
    load(text)
    assert wi.column("SELECT title FROM wi.work_items ORDER BY iid") == ["Issue 1", "Issue 2"]


def test_the_newest_of_a_repeated_issue_counts(load):
    newer = github_issue(1, "Newer", updated_at="2024-03-01T00:00:00Z")
    report = load([github_issue(1, "Older"), newer, github_issue(1, "Older")])

    assert (report["created"], load.item(1)["title"]) == (1, "Newer")


def test_gh_brings_comments_and_sub_issues_that_come_before_their_parent(load):
    comment = {
        "author": {"login": "hubot"},
        "body": "Same here",
        "createdAt": "2024-01-02T00:00:00Z",
    }
    load(
        [
            {"number": 1, "title": "Part", "author": "mona", "parent": {"number": 2}},
            {"number": 2, "title": "Whole", "state": "CLOSED", "comments": [comment]},
        ]
    )

    assert load.item(1)["parent_id"] == load.id(2)
    assert (load.item(2)["state"], load.notes(2)) == ("closed", [("hubot", "Same here")])


def test_several_repositories_get_a_namespace_each(load, wi):
    names = ["octo/widgets", "other/widgets", "octo/docs"]
    load([github_issue(1, name, name) for name in names], into="acme")

    assert sorted((row.reference, row.title) for row in wi.list_items(SYSTEM, None)) == [
        ("acme/docs#1", "octo/docs"),
        ("acme/other-widgets#1", "other/widgets"),
        ("acme/widgets#1", "octo/widgets"),
    ]


@pytest.mark.parametrize(
    ("name", "items", "closed"),
    [
        ("github-rest.json", 393, 0),
        ("github-rest-chinese.json", 44, 13),
        ("github-cli.json", 50, 6),
    ],
)
def test_a_real_export_gives_its_stated_counts_also_when_imported_twice(
    load, wi, name, items, closed
):
    assert load(sample(name))["created"] == items
    assert load(sample(name))["unchanged"] == items
    query = "SELECT count(*), count(*) FILTER (WHERE state = 'closed') FROM wi.work_items"
    assert wi.sql(query) == [(items, closed)]


def test_every_list_of_issues_in_a_wrapper_is_read_and_other_lists_are_counted(load, wi):
    report = load({"wiki": [{"title": "Home"}], "open": [ONE], "closed_issues": [TWO]})

    assert wi.column("SELECT title FROM wi.work_items ORDER BY iid") == ["Issue 1", "Issue 2"]
    assert report["notices"]["not carried over: other lists in the JSON"]["examples"] == ["wiki"]
    assert '"a", "b"' in load.refusal({"a": [ONE], "b": [TWO]})


def test_a_download_that_ended_in_an_error_page_is_refused(load):
    error = {"message": "API rate limit exceeded"}
    assert "error message" in load.refusal(json.dumps([ONE]) + json.dumps(error))


def test_what_a_graphql_page_only_counts_is_reported(load):
    comments = {"totalCount": 5, "nodes": [{"body": "First"}]}
    report = load([github_issue(1, comments=comments, subIssues={"nodes": [{"number": 2}]})])
    assert sorted(notice["count"] for notice in report["notices"].values()) == [1, 4]


def test_an_issue_that_the_json_calls_confidential_stays_so(load):
    load([github_issue(1, confidential=True), github_issue(2)])
    assert [load.item(number)["confidential"] for number in (1, 2)] == [True, False]


def test_gitlabs_api_json_is_not_misread_as_githubs(load):
    issues = [{"id": 90, "iid": 1, "title": "Leak", "description": "Text", "confidential": True}]
    assert "record 1 is GitLab's" in load.refusal(issues)

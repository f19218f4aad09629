import pytest

from tests.support.imports import github_issue
from tests.support.organisation import SYSTEM

LATER = "2024-06-01T00:00:00Z"
KEPT = "edits made here were kept over changes in the source"
JIRA = "Summary,Issue key,Issue Type,Status,Parent key,Outward issue link (Relates),"
JIRA += "Custom field (Team),Comment,Comment\n"


def labelled(*names):
    return [{"name": name} for name in names]


def test_a_rerun_takes_what_changed_in_the_source(load):
    load([github_issue(1, body="Old", labels=labelled("a", "b")), github_issue(2)])
    changed = {"state": "closed", "closed_at": LATER, "updated_at": LATER}
    report = load(
        [
            github_issue(1, "New", labels=labelled("b", "c"), **changed),
            github_issue(2),
            github_issue(3),
        ]
    )

    assert [report[key] for key in ("created", "updated", "unchanged")] == [1, 1, 1]
    item = load.item(1)
    assert (item["title"], item["description"], item["labels"]) == ("New", None, ["b", "c"])
    assert item["closed_at"] == item["updated_at"] == "2024-06-01T00:00:00+00:00"


def test_an_unchanged_rerun_writes_nothing(load, wi):
    text = JIRA + "One,AB-1,Epic,To Do,,AB-3,Red,1/Jan/24 1:00 PM;ann;Hi,\nTwo,AB-2,Bug,Done,AB-1\n"
    text += "Three,AB-3,Bug,Done\n"
    load(text)
    before = load.everything(), wi.value("SELECT count(*) FROM wi.work_item_events")

    assert load(text)["added"] == {}
    assert (load.everything(), wi.value("SELECT count(*) FROM wi.work_item_events")) == before


def test_local_edits_outlast_a_rerun_field_by_field(load, wi):
    load([github_issue(1, body="Old", labels=labelled("a", "b"))])
    edits = {"title": "Mine", "state": "closed", "remove_labels": ["a"], "add_labels": ["mine"]}
    wi.update_item(SYSTEM, load.id(1), edits)

    theirs = github_issue(1, "Theirs", body="New", labels=labelled("a", "b", "c"), updated_at=LATER)
    report = load([theirs])

    item = load.item(1)
    assert (item["title"], item["description"], item["state"]) == ("Mine", "New", "closed")
    assert item["labels"] == ["b", "c", "mine"]
    assert report["notices"][KEPT]["examples"] == ["record 1 (#1), title"]


def test_an_item_deleted_here_stays_deleted_and_a_moved_one_is_followed(load, wi):
    load([github_issue(1), github_issue(2)])
    wi.delete_item(SYSTEM, load.id(1))
    wi.move_item(SYSTEM, load.id(2), wi.create_namespace(SYSTEM, "acme/new", "project"))

    report = load([github_issue(1), github_issue(2, "New", milestone={"title": "v1"})])

    assert (report["skipped"], report["updated"]) == (1, 1)
    assert [(row.reference, row.title, row.milestone) for row in wi.list_items(SYSTEM, None)] == [
        ("acme/new#1", "New", "v1")
    ]


def test_an_older_file_or_one_with_fewer_fields_takes_nothing_away(load):
    load([github_issue(1, "New", body="Text", updated_at=LATER)])
    assert load([github_issue(1, "Old")])["skipped"] == 1
    load([{"number": 1, "title": "New", "labels": labelled("a")}])

    item = load.item(1)
    assert (item["title"], item["description"], item["labels"]) == ("New", "Text", ["a"])


def test_comments_parents_links_types_and_custom_values_follow_the_source(load):
    others = "Two,AB-2,Epic,To Do\nThree,AB-3,Epic,To Do\nFour,AB-4,Bug,To Do\n"
    load(JIRA + "One,AB-1,Bug,To Do,AB-2,AB-3,Red,1/Jan/24 1:00 PM;ann;Frist\n" + others)
    comments = "1/Jan/24 1:00 PM;ann;First,2/Jan/24 1:00 PM;bo;Second"
    load(JIRA + f"One,AB-1,Story,Done,AB-2,AB-4,,{comments}\n" + others.replace("Two", "2"))
    load(JIRA + f"One,AB-1,Story,Done,AB-3,AB-4,,{comments}\n")

    item = load.item(1)
    assert (item["type"], item["status"], item["parent_id"]) == ("Story", "Done", load.id(3))
    assert item["custom"].get("Team") is None
    assert load.links(1) == [("relates_to", "acme/app#4")]
    assert load.notes(1) == [("ann", "First"), ("bo", "Second")]


def test_what_was_removed_here_does_not_come_back(load, wi):
    others = "Two,AB-2,Epic,To Do\nThree,AB-3,Bug,To Do\n"
    row = "AB-1,Bug,To Do,AB-2,AB-3,Red,1/Jan/24 1:00 PM;ann;Hi\n"
    load(f"{JIRA}One,{row}{others}")
    one = load.id(1)
    wi.update_item(SYSTEM, one, {"parent_id": None, "custom": {"Team": None}})
    wi.unlink_items(SYSTEM, one, load.id(3))
    wi.delete_note(SYSTEM, wi.list_notes(SYSTEM, one)[0].id)

    load(f"{JIRA}Renamed,{row}{others}")

    item = load.item(1)
    assert (item["title"], item["parent_id"], item["custom"].get("Team")) == ("Renamed", None, None)
    assert (load.links(1), load.notes(1)) == ([], [])


def test_a_parent_that_arrives_in_a_later_file_is_set_by_the_next_rerun(load):
    child = JIRA + "Child,AB-1,Bug,To Do,AB-2\n"
    assert "not carried over: parents that were not imported" in load(child)["notices"]
    load(child + "Parent,AB-2,Epic,To Do\n")

    assert load.item(1)["parent_id"] == load.id(2)


def test_a_milestone_follows_the_source_unless_it_was_edited_here(load, wi):
    load([github_issue(1, milestone={"title": "v1", "description": "Old", "state": "open"})])
    wi.update_milestone(SYSTEM, wi.value("SELECT id FROM wi.timeboxes"), {"description": "Mine"})
    load([github_issue(1, milestone={"title": "v1", "description": "New", "state": "closed"})])

    assert wi.sql("SELECT description, state::text FROM wi.timeboxes") == [("Mine", "closed")]


def test_a_taken_number_is_never_overwritten(load, wi):
    load([github_issue(1)])
    wi.create_item(SYSTEM, wi.namespace_id(SYSTEM, "acme/app"), "issue", "Made here")
    load([github_issue(2), github_issue(3)])
    load([github_issue(1, "Other", "octo/other")])

    titles = wi.column("SELECT title FROM wi.work_items ORDER BY iid")
    assert titles == ["Issue 1", "Made here", "Issue 3", "Issue 2", "Other"]


@pytest.mark.parametrize(
    "header", ["Summary,Issue key\n{}1,AB-1\n{}2,AB-2\n", "Title,ID\n{},1\n{},2\n"]
)
def test_another_project_with_the_same_keys_is_refused(load, header):
    load(header.format("Ours", "Ours too"))
    assert "another project" in load.refusal(header.format("Theirs", "Theirs too"))


@pytest.mark.parametrize("into", ["acme", "acme/app"])
def test_a_renamed_repository_is_still_the_same_project(load, wi, into):
    load([github_issue(1), github_issue(2)], into=into)
    renamed = [github_issue(1, repository="neo/gizmos"), github_issue(2, "New", "neo/gizmos")]
    load(renamed, into=into)
    load([github_issue(1, "Another", "octo/docs")], into=into)

    titles = wi.column("SELECT title FROM wi.work_items ORDER BY id")
    assert titles == ["Issue 1", "New", "Another"]


@pytest.mark.parametrize("order", ["total logs total", "logs total logs"])
def test_a_total_and_the_logs_that_it_sums_count_once(load, order):
    files = {
        "total": "Summary,Issue key,Time Spent\nOne,AB-1,3600\n",
        "logs": "Summary,Issue key,Log Work\nOne,AB-1,Work;01/Jan/24 9:00 AM;ann;3600\n",
    }
    for name in order.split():
        load(files[name])
        assert load.item(1)["time_spent"] == 3600


WITH_IDS = "Summary,Issue key,Issue id,Parent,Created,Updated\n"
EARLIER = WITH_IDS + "One,AB-1,101,,2024-01-01,2024-02-01\nTwo,AB-2,102,101,2024-01-02,2024-02-01\n"


@pytest.mark.parametrize("into", ["acme", "acme/app"])
def test_a_jira_project_with_a_new_key_is_still_the_same_and_both_keys_resolve(load, wi, into):
    load(EARLIER, into=into)
    renamed = EARLIER.replace("AB-", "XY-").replace("Two", "Second") + "Three,XY-3,103,101,\n"
    report = load(renamed, into=into)

    assert (report["created"], report["updated"], report["unchanged"]) == (1, 1, 1)
    assert [load.id(key) for key in ("AB-2", "XY-2")] == [load.id(f"{into}#2")] * 2
    children = wi.list_children(SYSTEM, load.id("XY-1"))
    assert [(child.reference, child.title) for child in children] == [
        (f"{into}#2", "Second"),
        (f"{into}#3", "Three"),
    ]
    assert load(renamed, into=into)["unchanged"] == 3


def test_a_jira_issue_that_moved_to_another_project_is_updated_where_it_is(load):
    load(EARLIER, into="acme")
    report = load(WITH_IDS + "Moved,CD-7,102,,2024-01-02,2024-03-01\nNew,CD-8,103,,\n", into="acme")

    assert [load.item(key)["reference"] for key in ("CD-7", "CD-8")] == ["acme#2", "acme/CD#8"]
    assert load.item("AB-2")["title"] == "Moved"
    assert "not carried over: moves to another namespace" in report["notices"]


def test_another_jira_sites_equal_ids_are_other_issues(load):
    load(EARLIER, into="acme")
    assert load(WITH_IDS + "Other,XY-1,101,,2024-05-05\n", into="acme")["created"] == 1
    assert load.item("AB-1")["title"] == "One"


@pytest.mark.parametrize("second", ["New,CD-2,103,,", "Two,CD-7,102,,2024-01-02,2024-03-01"])
def test_a_moved_jira_issue_that_keeps_its_number_does_not_rename_its_project(load, second):
    load(EARLIER, into="acme")
    load(WITH_IDS + f"One,CD-1,101,,2024-01-01,2024-03-01\n{second}\nOwn,CD-9,109,,\n", into="acme")

    assert [load.item(key)["reference"] for key in ("CD-1", "CD-9")] == ["acme#1", "acme/CD#9"]


def numbered(project, numbers, updated):
    return "".join(f"No. {n},{project}-{n},10{n},,2024-01-01,{updated}\n" for n in numbers)


@pytest.mark.parametrize(
    ("numbers", "updated", "place"),
    [
        pytest.param([2], "2024-03-01", "acme/CD#9", id="one moved"),
        pytest.param([1, 2], "2024-03-01", "acme/CD#9", id="two moved together"),
        pytest.param([2], "2024-02-01", "acme#9", id="one that nobody touched"),
        pytest.param([1, 3], "2024-03-01", "acme#9", id="two with a gap"),
        pytest.param([1, 2, 3], "2024-03-01", "acme#9", id="all"),
    ],
)
def test_kept_numbers_mean_a_new_key_unless_a_move_explains_them(load, numbers, updated, place):
    load(WITH_IDS + numbered("AB", [1, 2, 3], "2024-02-01"), into="acme")
    report = load(WITH_IDS + numbered("CD", [*numbers, 9], updated), into="acme")

    assert (report["created"], load.item("CD-9")["reference"]) == (1, place)
    assert load.id(f"CD-{numbers[0]}") == load.id(f"AB-{numbers[0]}")


def test_part_of_a_jira_project_with_a_new_key_keeps_its_links_to_the_rest(load, wi):
    header = "Summary,Issue key,Issue id,Outward issue link (Relates),Updated\n"
    load(header + "One,AB-1,101,AB-2,2024-02-01\nTwo,AB-2,102,\n")
    load(header + "One,XY-1,101,XY-2,2024-02-01\nThree,XY-3,103,XY-2\nFour,XY-4,104,ZZ-2\n")

    assert [link.title for link in wi.list_links(SYSTEM, load.id("AB-2"))] == ["One", "Three"]

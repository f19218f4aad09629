import gzip
import json
import tarfile

import pytest

from pywi.importing import archives
from tests.support.organisation import SYSTEM

ISSUES_CSV = """\
Title,Description,Issue ID,URL,State,Author,Author Username,Assignee,Assignee Username,\
Confidential,Locked,Due Date,Created At (UTC),Updated At (UTC),Closed At (UTC),Milestone,Weight,\
Labels,Time Estimate,Time Spent
'-1 is refused,Text,8,https://gitlab.example.org/g/p/-/issues/8,Open,"Roe, Ann",ann,"Bo, Cy",\
"bo, cy",Yes,No,2023-03-02,2023-01-28 14:25:11,2023-01-29 10:00:00,2023-01-29 09:00:00,v2,3,\
"bug,prio::high",3600,1800
"""


def test_an_issue_csv_is_in_utc_whatever_the_option_says(load):
    assert load(ISSUES_CSV, "--timezone", "Asia/Tokyo")["format"] == "gitlab-csv"

    item = load.item(8)
    expected = {
        "title": "-1 is refused",
        "state": "opened",
        "closed_at": None,
        "confidential": True,
        "created_at": "2023-01-28T14:25:11+00:00",
        "due_date": "2023-03-02",
        "milestone": "v2",
        "weight": 3,
        "labels": ["bug", "prio::high"],
        "time_estimate": 3600,
        "time_spent": 1800,
    }
    assert {key: item[key] for key in expected} == expected
    assert list(map(load.username, [item["author_id"], *item["assignees"]])) == ["ann", "bo", "cy"]


def test_a_work_item_csv_has_types_parents_and_spelled_durations(load):
    load(
        "ID,IID,Title,URL,Type,State,Author Username,Parent ID,Parent IID,Time Estimate\n"
        "901,2,Step,https://h/g/p/-/work_items/2,Task,Closed,ann,900,1,1d 1h 30m\n"
        "900,1,Goal,https://h/g/p/-/work_items/1,Issue,Open,ann,,,\n"
    )

    task = load.item(2)
    assert (task["type"], task["parent_id"], task["time_estimate"]) == ("task", load.id(1), 34200)


def note(text, minute, **fields):
    return {"note": text, "author_id": 1, "created_at": f"2024-03-29T02:0{minute}:00.000Z"} | fields


ISSUE = {
    "iid": 5,
    "title": "Outage",
    "work_item_type": {"base_type": "incident"},
    "state": "closed",
    "author_id": 2,
    "created_at": "2024-03-29T02:00:22.742Z",
    "updated_at": "2024-03-30T00:00:00.000Z",
    "closed_at": "2024-03-29T12:00:00.000Z",
    "due_date": "2024-04-03",
    "issue_assignees": [{"user_id": 1}],
    "label_links": [{"label": {"title": "ops", "color": "#FF0000"}}],
    "milestone": {"title": "Q1", "due_date": "2024-03-31", "state": "active"},
    "award_emoji": [{"name": "thumbsup", "user_id": 1}],
    "timelogs": [{"time_spent": 600, "user_id": 1, "spent_at": "2024-03-29T03:00:00Z"}],
    "notes": [
        note("Yes", 3, discussion_id="a", author_id=2, author={"name": "Gone Away"}),
        note("Is it down?", 1, discussion_id="a", award_emoji=[{"name": "eyes", "user_id": 2}]),
        note("changed title", 2, system=True),
        note("The password leaked", 4, discussion_id="b", confidential=True),
    ],
}


@pytest.fixture
def folder(tmp_path):
    tree = tmp_path / "export" / "tree"
    (tree / "project").mkdir(parents=True)
    files = {
        "project.json": {"description": "Ours", "visibility_level": 0},
        "project/issues.ndjson": ISSUE,
        "project/project_members.ndjson": {
            "access_level": 40,
            "user": {"id": 1, "username": "ann"},
        },
        "project/project_feature.ndjson": None,
    }
    for name, value in files.items():
        (tree / name).write_text(json.dumps(value) + "\n")
    (tree / "project" / "labels.ndjson").touch()
    return tree.parent


@pytest.fixture
def archive(folder):
    with tarfile.open(folder.with_name("export.tar.gz"), "w:gz") as tar:
        tar.add(folder, ".")
    return folder.with_name("export.tar.gz")


@pytest.fixture
def single_file(tmp_path):
    members = [{"user": {"id": 1, "username": "ann"}}]
    (tmp_path / "old").mkdir()
    content = {"issues": [ISSUE], "project_members": members}
    (tmp_path / "old" / "project.json").write_text(json.dumps(content))
    return tmp_path / "old"


@pytest.mark.parametrize("form", ["folder", "archive", "single_file"])
def test_a_project_export_brings_threads_reactions_and_time_logs(load, wi, request, form):
    report = load(request.getfixturevalue(form))

    item = load.item(5)
    assert (item["type"], item["state"], item["labels"]) == ("incident", "closed", ["ops"])
    assert (item["due_date"], item["milestone"], item["time_spent"]) == ("2024-04-03", "Q1", 600)
    assert wi.get_user(SYSTEM, item["author_id"])["name"] == "Gone Away"
    question, answer, secret = wi.list_notes(SYSTEM, item["id"])
    assert (load.username(question.author_id), answer.thread_id) == ("ann", question.id)
    assert (answer.internal, secret.internal) == (False, True)
    assert [r.emoji for r in wi.list_reactions(SYSTEM, item["id"])] == ["thumbsup"]
    assert [r.emoji for r in wi.list_reactions(SYSTEM, item["id"], question.id)] == ["eyes"]
    assert report["notices"]["not carried over: system notes"]["count"] == 1
    assert wi.value("SELECT count(*) FROM wi.members") == 0


def test_a_private_project_stays_hidden_in_a_public_namespace(load, wi, folder):
    public = wi.create_namespace(SYSTEM, "open", "group", {"visibility": "public"})
    assert load(folder, into="open")["created"] == 1
    csv_of_it = "Issue ID,Title,Author Username,Confidential\n5,Outage,ann,No\n6,Later,ann,No\n"
    assert load(csv_of_it, into="open")["created"] == 1
    assert wi.list_items(None, public) == []


def test_a_group_export_brings_epics_and_their_parents(load, tmp_path):
    group = tmp_path / "export" / "tree" / "groups" / "44"
    group.mkdir(parents=True)
    top = {"id": 70, "iid": 1, "group_id": 44, "title": "Top", "state_id": "opened"}
    child = top | {"id": 71, "iid": 2, "state_id": "closed", "parent_id": 70, "parent": top}
    (group / "epics.ndjson").write_text(f"{json.dumps(child)}\n{json.dumps(top)}\n")
    load(tmp_path / "export")

    item = load.item(2)
    assert (item["type"], item["state"], item["parent_id"]) == ("epic", "closed", load.id(1))


def test_an_archive_past_the_limit_is_refused_by_its_headers_alone(load):
    member = tarfile.TarInfo("uploads/huge")
    member.size = archives.MAX_ARCHIVE_BYTES + 1
    assert "past the limit of 20 GiB" in load.refusal(gzip.compress(member.tobuf()))


def test_an_archive_that_is_cut_short_is_refused(load, archive):
    assert "archive cannot be read" in load.refusal(archive.read_bytes()[:-200])


def test_a_huge_header_in_an_archive_is_refused_unread(load):
    header = tarfile.TarInfo("././@PaxHeader")
    header.type, header.size = tarfile.XHDTYPE, 2**32
    assert "header is past the limit" in load.refusal(gzip.compress(header.tobuf()))


def test_a_record_in_a_single_file_export_is_held_to_the_limit(load, tmp_path):
    (tmp_path / "old").mkdir()
    issue = {"iid": 1, "title": "One", "events": ["x" * 2**16] * 280}
    (tmp_path / "old" / "project.json").write_text(json.dumps({"issues": [issue]}))
    assert "limit of 16 MiB" in load.refusal(tmp_path / "old")

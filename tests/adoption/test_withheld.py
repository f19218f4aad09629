"""Items that the legacy tracker hides from everybody: banned users' issues, and requirements."""

import psycopg
import pytest

from pywi import errors
from tests.support import blocked
from tests.support.legacy import adopt, build_with_bans, not_on_citus, problems, rows

pytestmark = not_on_citus
SYSTEM, ANN, BOB = -1, 1, 2


def test_not_even_an_owner_reads_banned_users_issues_or_disabled_requirements(wi):
    build_with_bans(wi)
    adoption = adopt(wi, "backfill")
    standalone = wi.adopted_item_id(SYSTEM, "requirements", 2)
    items = {7, standalone, 30, 31, 32}

    def hidden():
        unseen = [
            items - {row.id for row in wi.list_items(actor, None, page_size=100)}
            for actor in (None, BOB, ANN)
        ]
        assert unseen[0] == unseen[1] == unseen[2]
        for item in unseen[0]:
            with pytest.raises(errors.NotFound):
                wi.get_item(ANN, item)
        return unseen[0]

    assert hidden() == {30}
    assert ("items", "issues", 30, "withheld") in problems(wi)
    wi.sql("UPDATE project_features SET requirements_access_level = 0")
    assert hidden() == {7, standalone, 30}
    wi.sql("UPDATE project_features SET requirements_access_level = 20")
    assert hidden() == {30}

    assert adoption.verify() == 0
    adoption.cutover()
    wi.sql("INSERT INTO banned_users VALUES (7)")
    wi.sql("UPDATE project_features SET requirements_access_level = 10")
    wi.sql("UPDATE issues SET title = 'Edited' WHERE id = 30")
    assert hidden() == {7, standalone, 30, 31}
    wi.sql("DELETE FROM banned_users")
    wi.sql("UPDATE project_features SET requirements_access_level = 20")
    assert hidden() == set()


def test_a_withheld_issue_keeps_its_place_in_the_legacy_view_and_returns_whole(wi):
    build_with_bans(wi)
    wi.sql("UPDATE issues SET issue_type = 4, work_item_type_id = 5 WHERE id = 32")
    wi.sql("INSERT INTO work_item_parent_links VALUES (9, 32, 31)")
    wi.sql("INSERT INTO epic_issues (epic_id, issue_id) VALUES (1, 30), (1, 31)")
    wi.sql("INSERT INTO label_links VALUES (90, 2, 30, 'Issue'), (91, 2, 31, 'Issue')")
    adoption = adopt(wi, "backfill")
    wi.sql("UPDATE labels SET title = 'ux' WHERE id = 2")
    before = rows(wi, "issues")
    assert adoption.verify() == 0
    adoption.cutover()

    wi.sql("INSERT INTO banned_users VALUES (7)")
    for issue in (30, 31):
        assert rows(wi, "issues")[issue] == before[issue]
    wi.sql("UPDATE milestones SET title = 'v9' WHERE id = 1")
    epic = wi.adopted_item_id(SYSTEM, "epics", 1)
    assert {child.id for child in wi.list_children(ANN, epic)} == {9, 11}
    with pytest.raises(psycopg.errors.UniqueViolation):
        wi.sql("INSERT INTO issues (iid, project_id, title) VALUES (30, 1, 'Twice')")
    assert wi.verify() == []

    wi.sql("DELETE FROM banned_users")
    for issue in (30, 31):
        whole = {"iid": issue, "labels": ["ux"], "milestone": "v9", "parent_id": epic}
        assert whole.items() <= wi.get_item(BOB, issue).items()
    assert wi.get_item(BOB, 32)["parent_id"] == 31
    wi.sql("INSERT INTO banned_users VALUES (6)")
    wi.sql("DELETE FROM projects WHERE id = 1")
    assert wi.column("SELECT id FROM wi.work_items WHERE id = 30") == []


def test_a_withheld_issue_follows_its_definitions_and_its_tasks_return_in_order(wi):
    build_with_bans(wi)
    wi.sql("UPDATE issues SET issue_type = 4, author_id = 6 WHERE id IN (32, 33, 34)")
    wi.sql(
        """INSERT INTO work_item_parent_links (work_item_id, work_item_parent_id, relative_position)
           VALUES (32, 31, 3), (33, 31, 1), (34, 31, 2)"""
    )
    wi.sql("INSERT INTO label_links VALUES (90, 2, 30, 'Issue'), (91, 4, 30, 'Issue')")
    wi.sql("INSERT INTO epic_issues (epic_id, issue_id) VALUES (2, 30)")
    adopt(wi, "cutover")

    wi.sql("UPDATE milestones SET start_date = '2022-12-24' WHERE id = 1")
    assert rows(wi, "epics")[2]["start_date"] == "2022-12-24"
    milestone = wi.value("SELECT id FROM wi.timeboxes WHERE title = 'v1' AND namespace_id = 1")
    wi.update_milestone(ANN, milestone, {"title": "v10"})
    wi.update_label(ANN, 2, {"title": "ux"})
    wi.delete_label(ANN, 4)
    wi.sql("DELETE FROM banned_users")
    assert {"milestone": "v10", "labels": ["ux"]}.items() <= wi.get_item(BOB, 30).items()
    assert [task.id for task in wi.list_children(BOB, 31)] == [33, 34, 32]


@pytest.fixture
def withheld(wi):
    """Issue 31 is a bug in review, of size L, and withheld."""
    build_with_bans(wi)
    adopt(wi, "cutover")
    wi.create_type(ANN, 1, "bug", {"add_widgets": ["weight"]})
    wi.create_status(ANN, 1, "Review", "in_progress")
    wi.create_custom_field(ANN, 1, "Size", "select", {"options": ["S", "L"]})
    wi.convert_item(ANN, 31, "bug")
    wi.update_item(ANN, 31, {"status": "Review", "weight": 3, "custom": {"Size": "L"}})
    wi.sql("INSERT INTO banned_users VALUES (7)")
    return wi


def test_a_withheld_issue_follows_changes_of_the_configuration(withheld):
    wi = withheld
    wi.update_type(ANN, 1, "bug", {"name": "defect", "remove_widgets": ["weight"]})
    wi.update_status(ANN, 1, "Review", {"name": "QA"})
    wi.update_custom_field(ANN, 1, "Size", {"name": "Effort", "rename_options": {"L": "Large"}})
    wi.create_custom_field(ANN, 1, "Team", "text", {"required": True, "default": "Core"})
    wi.update_custom_field(ANN, 1, "Team", {"default": None})
    assert wi.verify() == []

    wi.sql("DELETE FROM banned_users")
    wi.update_type(ANN, 1, "defect", {"add_widgets": ["weight"]})
    whole = {"type": "defect", "status": "QA", "custom": {"Effort": "Large", "Team": "Core"}}
    assert (whole | {"weight": 3}).items() <= wi.get_item(BOB, 31).items()


def test_no_change_is_made_that_a_withheld_issue_could_not_return_to(withheld):
    wi = withheld
    for change, *arguments in [
        (wi.delete_type, "bug"),
        (wi.delete_status, "Review"),
        (wi.delete_custom_field, "Size"),
        (wi.update_custom_field, "Size", {"options": ["S"]}),
        (wi.create_custom_field, "Team", "text", {"required": True, "types": ["bug"]}),
    ]:
        with pytest.raises(errors.InUse) as refusal:
            change(ANN, 1, *arguments)
        assert "#" not in str(refusal.value)

    wi.delete_custom_field(ANN, 1, "Size", erase_values=True)
    wi.sql("DELETE FROM banned_users")
    assert wi.get_item(BOB, 31)["custom"] == {}


def test_a_withheld_issue_returns_to_its_project_in_another_root(withheld):
    wi = withheld
    other = wi.create_namespace(SYSTEM, "other", "group", {"visibility": "public"})
    wi.create_custom_field(SYSTEM, other, "Team", "text", {"required": True, "default": "Core"})
    wi.move_namespace(SYSTEM, 11, other)
    assert wi.verify() == []

    wi.sql("DELETE FROM banned_users")
    whole = {"type": "bug", "status": "Review", "custom": {"Size": "L", "Team": "Core"}}
    assert whole.items() <= wi.get_item(SYSTEM, 31).items()
    assert wi.get_item(SYSTEM, 31)["reference"] == "other/api#31"


def test_a_project_with_only_withheld_issues_is_not_empty(wi):
    build_with_bans(wi)
    wi.sql("UPDATE issues SET author_id = 6 WHERE project_id = 3")
    adopt(wi, "cutover")
    with pytest.raises(errors.InUse, match="not empty"):
        wi.delete_namespace(SYSTEM, 13)


def test_a_legacy_insert_gets_the_defaults_of_fields_and_cannot_lack_a_required_one(withheld):
    wi = withheld
    insert = "INSERT INTO issues (project_id, title, author_id) VALUES (1, 'New', %s) RETURNING id"
    wi.update_custom_field(ANN, 1, "Size", {"default": "S"})
    wi.create_custom_field(ANN, 1, "Team", "text", {"required": True, "default": "Core"})
    made = [wi.value(insert, [author]) for author in (BOB, 7)]
    wi.sql("DELETE FROM banned_users")
    assert [wi.get_item(BOB, item)["custom"] for item in made] == [
        {"Size": "S", "Team": "Core"}
    ] * 2

    wi.update_custom_field(ANN, 1, "Team", {"default": None})
    with pytest.raises(errors.TypeRule, match=r"Team.* is required"):
        wi.sql(insert, [BOB])


def test_a_change_of_configuration_waits_for_open_writes_to_withheld_issues(withheld, connect):
    wi = withheld
    wi.update_custom_field(ANN, 1, "Size", {"default": "S"})
    writer, owner = connect("read committed"), connect()
    for write, rename in [
        ("INSERT INTO issues (id, project_id, title, author_id) VALUES (900, 1, 'New', 7)", "S"),
        ("UPDATE issues SET upvotes_count = 9 WHERE id = 31", "L"),
    ]:
        writer.sql(write)
        change = {"rename_options": {rename: rename * 2}}
        waiting = blocked(owner, owner.update_custom_field, ANN, 1, "Size", change)
        writer.sql("UPDATE issues SET title = %s WHERE id = 31", [rename])
        writer.commit()
        waiting.result()
    wi.sql("DELETE FROM banned_users")
    assert [wi.get_item(BOB, item)["custom"]["Size"] for item in (900, 31)] == ["SS", "LL"]


def test_a_project_cannot_move_to_a_root_that_forbids_a_link_of_its_withheld_issues(wi):
    build_with_bans(wi)
    wi.sql("INSERT INTO issues (id, iid, project_id, title) VALUES (90, 90, 3, 'Blocked')")
    wi.sql("UPDATE issues SET author_id = 6 WHERE project_id = 3")
    wi.sql("INSERT INTO issue_links (source_id, target_id, link_type) VALUES (13, 90, 1)")
    adopt(wi, "cutover")
    other = wi.create_namespace(SYSTEM, "other", "group", {"visibility": "public"})
    wi.delete_link_restriction(SYSTEM, other, "issue", "issue", "blocks")
    with pytest.raises(errors.LinkRule):
        wi.move_namespace(SYSTEM, 13, other)

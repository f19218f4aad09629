"""pywi shows nobody what the legacy tables no longer would."""

import psycopg
import pytest

from pywi import errors
from tests.support.legacy import adopt, build_legacy, not_on_citus, problems, rows

pytestmark = not_on_citus
SYSTEM, ANN, BOB, EVE = -1, 1, 2, 5


def sees(wi, actor, item):
    return item in {row.id for row in wi.list_items(actor, None, page_size=100)}


def test_a_withdrawn_right_is_not_honoured_while_its_write_is_queued(wi, connect):
    build_legacy(wi)
    wi.sql("INSERT INTO issue_assignees VALUES (10, %s)", [EVE])
    adopt(wi, "backfill")
    application = connect("serializable")

    def queue(statement):
        application.sql(statement)
        application.commit()
        assert wi.value("SELECT count(*) FROM wi.adoption_queue") > 0

    queue("UPDATE issues SET title = 'Harmless' WHERE id = 20")
    queue("DELETE FROM members WHERE user_id = 7")
    assert sees(wi, None, 20)
    assert sees(wi, BOB, 20)

    for statement, actor, item in [
        ("DELETE FROM members WHERE user_id = 2", BOB, 13),
        ("UPDATE issues SET confidential = true WHERE id = 20", None, 20),
        ("DELETE FROM issue_assignees WHERE issue_id = 10", EVE, 10),
        ("DELETE FROM issues WHERE id = 21", None, 21),
        ("UPDATE projects SET visibility_level = 0 WHERE id = 1", None, 22),
    ]:
        assert sees(wi, actor, item)
        queue(statement)
        for read in (wi.get_item, wi.list_notes):
            with pytest.raises(errors.InUse, match="yet to follow"):
                read(actor, item)
        with pytest.raises(errors.InUse, match="yet to follow"):
            sees(wi, actor, item)
        with pytest.raises(errors.InUse, match="yet to follow"):
            wi.list_items(actor, wi.get_item(SYSTEM, item)["namespace_id"])
        assert sees(wi, SYSTEM, item)
        while wi.maintain():
            pass
        assert not sees(wi, actor, item)


def test_sealing_a_namespace_that_is_already_a_private_root_removes_its_members(wi):
    build_legacy(wi)
    wi.sql("UPDATE projects SET namespace_id = 11 WHERE id = 3")
    adopt(wi, "backfill")
    assert sees(wi, BOB, 13)
    wi.sql("UPDATE projects SET hidden = true WHERE id = 3")
    assert not sees(wi, BOB, 13)
    wi.sql("UPDATE projects SET hidden = false WHERE id = 3")
    assert sees(wi, BOB, 13)


def build_with_bans(wi):
    """Issue 30 is by the banned user 6, and 31 by user 7. Ann owns all, and Bob is a reporter."""
    build_legacy(wi)
    wi.sql("ALTER TABLE project_features ADD requirements_access_level integer DEFAULT 20")
    wi.sql("CREATE TABLE banned_users (user_id bigint PRIMARY KEY)")
    wi.sql("INSERT INTO members (access_level, user_id, member_namespace_id) VALUES (20, 2, 11)")
    wi.sql("UPDATE issues SET author_id = id - 24, milestone_id = 1 WHERE id IN (30, 31)")
    wi.sql("INSERT INTO banned_users VALUES (6)")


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


def test_a_withheld_issue_follows_renamed_types_statuses_and_fields(wi):
    build_with_bans(wi)
    adopt(wi, "cutover")
    wi.create_type(ANN, 1, "bug")
    wi.create_status(ANN, 1, "Review", "in_progress")
    wi.create_custom_field(ANN, 1, "Size", "text")
    wi.convert_item(ANN, 31, "bug")
    wi.update_item(ANN, 31, {"status": "Review", "custom": {"Size": "L"}})

    wi.sql("INSERT INTO banned_users VALUES (7)")
    wi.update_type(ANN, 1, "bug", {"name": "defect"})
    wi.update_status(ANN, 1, "Review", {"name": "QA"})
    wi.update_custom_field(ANN, 1, "Size", {"name": "Effort"})
    wi.sql("DELETE FROM banned_users")
    whole = {"type": "defect", "status": "QA", "custom": {"Effort": "L"}}
    assert whole.items() <= wi.get_item(BOB, 31).items()


def test_an_interrupted_abort_shows_nothing_of_a_copy_that_is_no_longer_kept_up(wi):
    build_legacy(wi)
    adoption = adopt(wi, "backfill")
    wi.call("_adopt_detach")
    wi.sql("UPDATE issues SET confidential = true WHERE id = 20")
    while wi.maintain():
        pass
    with pytest.raises(errors.InUse, match="aborted"):
        wi.get_item(None, 20)
    adoption.abort()
    assert wi.list_items(None, None) == []

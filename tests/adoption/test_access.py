"""pywi shows nobody what the legacy tables no longer would."""

import pytest

from pywi import errors
from tests.support.legacy import adopt, build_legacy, not_on_citus, sees
from tests.support.maintenance import catch_up

pytestmark = not_on_citus
SYSTEM, BOB, EVE = -1, 2, 5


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
        catch_up(wi)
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


def test_an_interrupted_abort_shows_nothing_of_a_copy_that_is_no_longer_kept_up(wi):
    build_legacy(wi)
    adoption = adopt(wi, "backfill")
    wi.call("_adopt_detach")
    wi.sql("UPDATE issues SET confidential = true WHERE id = 20")
    catch_up(wi)
    with pytest.raises(errors.InUse, match="aborted"):
        wi.get_item(None, 20)
    adoption.abort()
    assert wi.list_items(None, None) == []

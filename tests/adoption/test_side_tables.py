"""Tables that feed columns of items from outside the items' own rows."""

from contextlib import suppress
from itertools import count, permutations, product

import psycopg
import pytest

from pywi import errors
from pywi.adoption import Adoption
from tests.support.legacy import ROOT, adopt, build_legacy, build_with_bans, not_on_citus, sees
from tests.support.maintenance import catch_up

pytestmark = not_on_citus
SYSTEM, BOB = -1, 2
EXAMPLE = ROOT / "examples/adoption"
INSERT = "INSERT INTO issues (id, iid, project_id, title, author_id) VALUES (%s, %s, 1, 'Spam', 7)"
BAN = "INSERT INTO banned_users VALUES (7)"


def shown(wi, item):
    with suppress(errors.InUse):
        return sees(wi, BOB, item)
    return False


def interleavings():
    """Every order of two transactions' beginnings, writes and commits in which they overlap."""
    for order in sorted(set(permutations("wwwhhh"))):
        if len(set(order[:3])) > 1 and order[0] == "w":
            yield order


@pytest.mark.parametrize("step", ["backfill", "cutover"])
def test_a_ban_hides_an_issue_that_is_inserted_meanwhile_in_any_order(wi, connect, step):
    build_with_bans(wi)
    adopt(wi, step)
    levels = ["read committed", "repeatable read"]
    writers, hiders = ({level: connect(level) for level in levels} for _ in range(2))
    ids = count(900)

    for order, writes_at, hides_at in product(interleavings(), levels, levels):
        writer, hider, item = writers[writes_at], hiders[hides_at], next(ids)
        steps = {
            "w": iter([["SELECT 1"], [INSERT, [item, item]], None]),
            "h": iter([["SELECT 1"], [BAN], None]),
        }
        for who in order:
            session, statement = writer if who == "w" else hider, next(steps[who])
            session.sql(*statement) if statement else session.commit()

        assert not shown(wi, item), (order, writes_at, hides_at)
        catch_up(wi)
        assert not sees(wi, BOB, item), (order, writes_at, hides_at)
        assert wi.value("SELECT project_id FROM issues WHERE id = %s", [item]) == 1
        wi.sql("DELETE FROM issues WHERE author_id = 7")
        wi.sql("DELETE FROM banned_users WHERE user_id = 7")


@pytest.mark.parametrize("step", ["backfill", "cutover"])
def test_two_changes_that_cross_leave_hidden_what_either_hides(wi, connect, step):
    build_with_bans(wi)
    adopt(wi, step)
    one, two = connect("read committed"), connect("read committed")

    def cross(first, second):
        one.sql(first)
        two.sql(second)
        two.commit()
        one.commit()
        assert wi.sql("SELECT FROM wi.adoption_queue") == []

    cross("UPDATE issues SET author_id = 7 WHERE id = 20", BAN)
    assert not sees(wi, BOB, 20)
    cross("DELETE FROM banned_users WHERE user_id = 7", INSERT % (900, 900))
    assert sees(wi, BOB, 900)
    cross(
        "UPDATE project_features SET requirements_access_level = 0",
        "UPDATE issues SET issue_type = 3, author_id = 6 WHERE id = 21",
    )
    cross("DELETE FROM banned_users", "UPDATE issues SET issue_type = 3 WHERE id = 22")
    assert [sees(wi, BOB, item) for item in (21, 22, 30)] == [False, False, True]


def test_a_ban_does_not_wait_for_a_writer_that_took_its_turn_early(wi, connect):
    build_with_bans(wi)
    adopt(wi, "cutover")
    writer = connect("read committed")
    writer.sql("SET CONSTRAINTS ALL IMMEDIATE")
    writer.sql(INSERT, [900, 900])
    wi.sql(BAN)
    assert [sees(wi, BOB, item) for item in (20, 31)] == [True, False]

    writer.commit()
    with pytest.raises(errors.InUse, match="yet to follow"):
        wi.get_item(BOB, 900)
    catch_up(wi)
    assert [sees(wi, BOB, item) for item in (20, 900)] == [True, False]


def with_side_tables(wi, columns="{description}"):
    """The example tracker, with its tickets' texts and the privacy of severities kept apart."""
    build_legacy(wi, [EXAMPLE / "tracker.sql"])
    wi.sql("CREATE TABLE texts (ticket_id integer PRIMARY KEY, body text)")
    wi.sql("CREATE TABLE severities (name text PRIMARY KEY, secret boolean)")
    wi.sql("INSERT INTO severities VALUES ('high', false), ('normal', false)")
    mapping = (
        (EXAMPLE / "mapping.sql")
        .read_text()
        .replace("CREATE VIEW map_tables", "CREATE VIEW five_tables")
        .replace(
            "body AS description,",
            """(SELECT t.body FROM texts t WHERE t.ticket_id = tickets.ticket_id) AS description,
               (SELECT s.secret FROM severities s WHERE s.name = severity) AS confidential,""",
        )
    )
    return f"""{mapping}
        CREATE VIEW map_tables AS SELECT *, NULL AS columns FROM five_tables UNION ALL VALUES
            ('texts', 'items', '''tickets''', 'ticket_id', NULL, '{columns}'),
            ('severities', 'items', '''tickets''',
                'unnest(ARRAY(SELECT ticket_id FROM tickets WHERE severity = name))', NULL,
                '{{confidential}}')"""


def test_a_side_table_changes_the_columns_that_it_feeds_and_no_others(wi, connect):
    adoption = adopt(wi, "verify", with_side_tables(wi))

    def item(id_):
        found = wi.get_item(SYSTEM, id_)
        return found["description"], found["confidential"]

    wi.sql("INSERT INTO texts VALUES (1, 'Before')")
    assert item(1) == ("Before", False)
    adoption.cutover()
    wi.sql("UPDATE texts SET body = 'After'")
    assert item(1) == ("After", False)

    wi.update_item(SYSTEM, 1, {"description": "From pywi"})
    writer = connect("read committed")
    writer.sql("INSERT INTO tickets (board_id, summary, severity) VALUES (1, 'New', 'high')")
    writer.sql("INSERT INTO texts VALUES (3, 'Its text')")
    wi.sql("UPDATE severities SET secret = true WHERE name = 'high'")
    writer.commit()
    wi.sql("UPDATE tickets SET summary = 'Retitled' WHERE ticket_id = 1")
    assert [item(1), item(2), item(3)] == [("From pywi", True), (None, False), ("Its text", True)]


def test_a_side_table_must_name_columns_that_it_can_feed(wi):
    mapping = with_side_tables(wi, "COLUMNS")
    for columns, message in [("{}", "no columns for the items of texts"), ("{labels}", "labels")]:
        with pytest.raises(errors.InvalidArgument, match=message):
            Adoption(wi).start(mapping.replace("COLUMNS", columns))


def test_a_replica_reads_the_views_cannot_write_them_and_withdraws_rights_at_once(wi):
    build_with_bans(wi)
    adopt(wi, "cutover")
    with psycopg.connect(wi.admin_dsn, autocommit=True) as replica:
        replica.execute("SET session_replication_role = replica")
        assert replica.execute("SELECT title FROM issues WHERE id = 20").fetchall() == [
            ("Issue 20",)
        ]
        for write in [
            INSERT % (900, 900),
            "UPDATE issues SET title = 'Lost' WHERE id = 20",
            "DELETE FROM epics",
        ]:
            with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="replica"):
                replica.execute(write)

        for write, item in [(BAN, 31), ("DELETE FROM members WHERE user_id = 2", 13)]:
            assert sees(wi, BOB, item)
            replica.execute(write)
            with pytest.raises(errors.InUse, match="yet to follow"):
                wi.get_item(BOB, item)
            catch_up(wi)
            assert not sees(wi, BOB, item)


def test_a_side_table_does_not_undo_what_pywi_wrote_since(wi, connect):
    adopt(wi, "cutover", with_side_tables(wi))
    wi.sql("UPDATE severities SET secret = true WHERE name = 'high'")
    old_snapshot = connect("repeatable read")
    old_snapshot.sql("UPDATE severities SET secret = false WHERE name = 'high'")
    old_snapshot.commit()
    made = wi.create_item(SYSTEM, 1, "issue", "Native")
    for item in (1, 2, made):
        wi.update_item(SYSTEM, item, {"confidential": True, "description": "From pywi"})

    catch_up(wi)
    wi.sql("UPDATE severities SET secret = false")
    wi.sql("INSERT INTO texts VALUES (2, NULL)")
    wi.sql("UPDATE tickets SET summary = 'Retitled'")
    for item in (1, 2, made):
        whole = {"confidential": True, "description": "From pywi"}
        assert whole.items() <= wi.get_item(SYSTEM, item).items()


def test_only_the_columns_that_feed_items_or_find_them_are_heeded(wi, connect):
    build_with_bans(wi)
    wi.sql("ALTER TABLE projects ADD token text DEFAULT 'secret'")
    adopt(wi, "cutover")
    old_snapshot = connect("repeatable read")
    for change, left in [("description = 'New'", []), ("visibility_level = 10", [{"id": 5}])]:
        old_snapshot.sql(f"UPDATE projects SET {change} WHERE id = 5")
        old_snapshot.commit()
        assert wi.column("SELECT changed_row FROM wi.adoption_queue") == left


@pytest.mark.parametrize("step", ["backfill", "cutover"])
def test_a_truncate_is_followed_once_its_rows_are_gone(wi, connect, step):
    build_with_bans(wi)
    adopt(wi, step)
    old_snapshot = connect("repeatable read")
    with pytest.raises(errors.IsolationLevel):
        old_snapshot.sql("TRUNCATE members")
    old_snapshot.rollback()
    with wi.connection.transaction():
        wi.sql("SET CONSTRAINTS ALL IMMEDIATE")
        wi.sql("TRUNCATE members, banned_users")
    assert [sees(wi, BOB, item) for item in (13, 30)] == [False, True]


def test_a_side_table_that_a_function_reads_is_followed(wi):
    mapping = with_side_tables(wi).replace(
        "(SELECT s.secret FROM severities s WHERE s.name = severity)", "is_secret(severity)"
    )
    wi.sql(
        """CREATE FUNCTION is_secret(text) RETURNS boolean LANGUAGE sql STABLE
           AS 'SELECT secret FROM public.severities WHERE name = $1'"""
    )
    adoption = adopt(wi, "verify", mapping)
    for severity, item in [("high", 1), ("normal", 2)]:
        wi.sql("UPDATE severities SET secret = true WHERE name = %s", [severity])
        assert wi.get_item(SYSTEM, item)["confidential"]
        adoption.cutover()


def test_an_item_that_pywi_made_gets_what_side_tables_change_afterwards_and_no_more(wi):
    mapping = with_side_tables(wi)
    wi.sql("UPDATE severities SET secret = true")
    adopt(wi, "cutover", mapping)
    made = wi.create_item(SYSTEM, 1, "issue", "Native")
    with wi.connection.transaction():
        wi.sql("INSERT INTO texts VALUES (%s, 'Its text')", [made])
        wi.sql("UPDATE tickets SET summary = 'Retitled' WHERE ticket_id = %s", [made])
    whole = {"title": "Retitled", "description": "Its text", "confidential": False}
    assert whole.items() <= wi.get_item(SYSTEM, made).items()

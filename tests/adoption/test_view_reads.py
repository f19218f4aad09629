"""What the legacy application's queries read, and lock, through the views."""

import psycopg
import pytest

from tests.support import blocked
from tests.support.legacy import adopt, build_with_bans, not_on_citus
from tests.support.reads import rows_read

pytestmark = not_on_citus
SYSTEM = -1
LOCK = "SELECT title, description, upvotes_count FROM issues WHERE id = %s FOR UPDATE"


def test_lookups_joins_and_bans_read_only_the_issues_that_they_concern(wi):
    build_with_bans(wi)
    wi.sql(
        """INSERT INTO users (id, username) SELECT n, 'user' || n FROM generate_series(100, 199) n;
           INSERT INTO namespaces (id, name, path, type, parent_id)
           SELECT n, 'p' || n, 'p' || n, 'Project', 1 FROM generate_series(100, 149) n;
           INSERT INTO projects (id, path, namespace_id, project_namespace_id)
           SELECT n, 'p' || n, 1, n FROM generate_series(100, 149) n;
           INSERT INTO issues (id, iid, project_id, title, author_id)
           SELECT n, n, greatest(2, (100 + mod(n, 50)) * mod(n, 2)), 'Filler', 100 + mod(n, 100)
           FROM generate_series(1000, 2500) n"""
    )
    adopt(wi, "cutover")
    wi.sql("ANALYZE")
    wi.sql("SET enable_seqscan = off; SET jit = off")

    for statement in [
        "SELECT * FROM issues WHERE id IN (20, 21)",
        "SELECT * FROM issues WHERE id > 1100 ORDER BY id LIMIT 10",
        "SELECT * FROM issues WHERE project_id = 3",
        "SELECT * FROM issues WHERE project_id = 2 AND iid = 1500",
        "SELECT * FROM issues WHERE author_id = 7",
        "SELECT * FROM issues i JOIN epic_issues e ON e.issue_id = i.id WHERE e.epic_id = 1",
        "SELECT * FROM epics WHERE group_id = 1 AND iid = 1",
        "UPDATE issues SET weight = 1 WHERE project_id = 2 AND iid = 1500",
        "UPDATE projects SET name = 'Renamed' WHERE id = 2",
        "UPDATE project_features SET requirements_access_level = 0 WHERE project_id = 3",
        "INSERT INTO banned_users VALUES (7)",
    ]:

        def run(statement=statement):
            wi.sql("SET CONSTRAINTS ALL IMMEDIATE")
            wi.sql(statement)

        read = rows_read(wi, run)
        items = {n: read[n] for n in read if n.startswith(("work_items", "adopted_rows"))}
        assert sum(items.values()) < 500, (statement, items)


def test_for_update_waits_only_for_its_issue_and_then_shows_it_as_it_is(wi, connect):
    build_with_bans(wi)
    adopt(wi, "cutover")
    holder, waiter = connect("read committed"), connect()
    holder.sql(LOCK, [20])
    waiter.sql("SET lock_timeout = '5s'")
    waiter.sql(LOCK, [21])
    waiter.sql("UPDATE projects SET name = 'Renamed' WHERE id = 1")

    waiting = blocked(waiter, waiter.sql, LOCK, [20])
    holder.sql("UPDATE issues SET title = 'T', description = 'D', upvotes_count = 1 WHERE id = 20")
    holder.commit()
    assert waiting.result() == [("T", "D", 1)]


@pytest.mark.parametrize("native", [False, True])
def test_whoever_locked_an_issue_can_edit_it_while_another_writer_waits(wi, connect, native):
    build_with_bans(wi)
    adopt(wi, "cutover")
    holder, waiter = connect("read committed"), connect()
    holder.sql("SAVEPOINT nested")
    holder.sql(LOCK, [20])
    if native:
        waiting = blocked(waiter, waiter.update_item, SYSTEM, 20, {"weight": 5})
    else:
        waiting = blocked(waiter, waiter.sql, "UPDATE issues SET weight = 5 WHERE id = 20")
    holder.sql("UPDATE issues SET title = 'First' WHERE id = 20")
    holder.sql("UPDATE issues SET description = 'Second' WHERE id = 20")
    holder.sql("INSERT INTO issue_assignees VALUES (20, 2)")
    holder.commit()
    waiting.result()
    whole = {"title": "First", "description": "Second", "assignees": [2], "weight": 5}
    assert whole.items() <= wi.get_item(SYSTEM, 20).items()


def test_a_role_that_reads_only_issues_gains_nothing_from_the_lookups(wi, connect, role):
    build_with_bans(wi)
    wi.sql(f'GRANT SELECT ON issues TO "{role["user"]}"')
    adopt(wi, "cutover")
    reader = connect(**role)
    assert reader.value("SELECT project_id FROM issues WHERE id = 13") == 3
    for lookup in ("lookup_projects", "lookup_projects()"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            reader.sql(f'SELECT * FROM "{wi.schema}_adoption".{lookup}')
    reader.connection.close()


def test_for_update_fails_if_the_issue_moved_while_it_waited(wi, connect):
    build_with_bans(wi)
    adopt(wi, "cutover")
    holder, waiter = connect("read committed"), connect()
    holder.move_item(SYSTEM, 20, 13)
    waiting = blocked(waiter, waiter.sql, "SELECT project_id FROM issues WHERE id = 20 FOR UPDATE")
    holder.commit()
    with pytest.raises(psycopg.errors.SerializationFailure):
        waiting.result()

import psycopg

from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from tests.support.releases import definitions
from tests.support.world import populate


def test_uninstall_asks_and_then_leaves_the_database_as_it_was(blank, cli):
    db = blank("Org-1")
    before = definitions(db.dsn)
    install(db.connection, Plan(db.schema))
    populate(db)
    db.sql("CREATE INDEX mine ON wi.work_items (weight)")
    items = db.value("SELECT count(*) FROM wi.work_items")
    command = ["uninstall", "--dsn", db.dsn, "--schema", db.schema]

    declined = cli(*command, input="n\n")
    assert (declined.exit_code, f"with its {items} items?" in declined.output) == (1, True)
    assert db.value("SELECT count(*) FROM wi.work_items") == items
    assert cli(*command, input="y\n").exit_code == 0
    db.sql("DROP EXTENSION IF EXISTS pg_trgm")  # It stays, since others may have come to use it.
    assert definitions(db.dsn) == before


def test_uninstall_names_every_object_of_the_users_that_is_in_the_way(wi, cli):
    with psycopg.connect(wi.admin_dsn) as admin:
        admin.execute(f'CREATE SCHEMA mine AUTHORIZATION "{wi.connection.info.user}"')
    wi.sql("""
        CREATE TABLE mine.notes (
            item bigint CONSTRAINT to_item REFERENCES wi.work_items, s wi.state);
        CREATE VIEW mine.titles AS SELECT title FROM wi.work_items;
        CREATE TABLE wi.stowaway (x int);
        CREATE FUNCTION wi.helper() RETURNS int LANGUAGE sql RETURN 1""")
    before = definitions(wi.admin_dsn)
    result = cli("uninstall", "--yes")
    assert result.exit_code == 1
    assert set(result.output.strip().split("first: ")[1].split("; ")) == {
        "function helper",
        "table stowaway",
        "column s of table mine.notes",
        "constraint to_item on table mine.notes",
        "view mine.titles",
    }
    assert definitions(wi.admin_dsn) == before
    wi.sql("DROP SCHEMA mine CASCADE")  # On Citus the database outlives the test.

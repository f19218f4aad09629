import psycopg

from pywi.deploy.plan import Plan, current_release
from pywi.deploy.scripts import install_script
from pywi.deploy.shards import beside_shards

# A trigger function is checked once for each trigger that calls it, against that table.
FINDINGS = """
    SELECT DISTINCT format('%%s%%s line %%s: %%s: %%s', p.proname, ' on ' || t.tgrelid::regclass,
                           c.lineno, c.level, c.message)
    FROM pg_proc p
    JOIN pg_namespace n ON n.oid = p.pronamespace
    JOIN pg_language l ON l.oid = p.prolang AND l.lanname = 'plpgsql'
    LEFT JOIN pg_trigger t ON t.tgfoid = p.oid AND t.tgparentid = 0
    CROSS JOIN LATERAL plpgsql_check_function_tb(
        p.oid::regprocedure, coalesce(t.tgrelid, 0)::regclass, fatal_errors => false,
        extra_warnings => false, oldtable => t.tgoldtable, newtable => t.tgnewtable) c
    WHERE n.nspname = %s AND (p.prorettype <> 'trigger'::regtype OR t.oid IS NOT NULL)
    ORDER BY 1
"""


def findings(wi, need):
    available = wi.sql("SELECT FROM pg_available_extensions WHERE name = 'plpgsql_check'")
    need(available, "plpgsql_check")
    with psycopg.connect(wi.admin_dsn, autocommit=True) as admin:
        admin.execute("CREATE EXTENSION plpgsql_check")
        return [finding for (finding,) in admin.execute(FINDINGS, [wi.schema])]


def test_plpgsql_check_finds_nothing_in_any_function_or_trigger(wi, need):
    found = findings(wi, need)
    assert not found, "\n".join(found)


def test_plpgsql_check_would_find_a_wrong_column(wi, need):
    wi.sql("""CREATE FUNCTION wi._broken() RETURNS text LANGUAGE plpgsql
              AS $$ BEGIN RETURN (SELECT e.nonsense FROM wi.error_codes e LIMIT 1); END $$""")
    assert any("_broken" in finding and "nonsense" in finding for finding in findings(wi, need))


def test_plpgsql_check_finds_no_error_in_the_code_as_rewritten_for_citus(blank, need):
    """Plain copies of the tables stand in for shards, so this needs no Citus."""
    db, release = blank(), current_release()
    shards = tuple(
        f"CREATE TABLE wi.{table}__shard (LIKE wi.{table} INCLUDING ALL)"
        for table in release.tables
    )
    db.connection.execute(install_script(Plan(release=beside_shards(release), new_tables=shards)))
    found = [finding for finding in findings(db, need) if ": error: " in finding]
    assert not found, "\n".join(found)

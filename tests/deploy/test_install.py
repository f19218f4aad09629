import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from tests.support import together
from tests.support.organisation import SYSTEM
from tests.support.releases import SKELETON, contents, definitions, psql, release

SCHEMAS = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema|public)'"


def test_five_installers_at_once_install_once_with_only_create_on_the_database(blank, another):
    db = blank()
    sessions = [another(db) for _ in range(5)]
    outcomes = together(*(lambda s=s: install(s.connection, Plan()) for s in sessions))
    assert [outcome.previous for outcome in outcomes].count(None) == 1
    assert db.value("SELECT count(*) FROM wi.schema_versions") == 1
    assert db.create_namespace(SYSTEM, "acme")


@pytest.mark.not_on_citus("it compares logical dumps, and backups there are physical")
def test_installing_again_changes_no_definition_and_no_row(wi, cli):
    def state():
        rows = contents(wi.dsn, wi.schema)
        return definitions(wi.admin_dsn), {t: r for t, r in rows.items() if not t.endswith("_seq")}

    before = state()
    assert "is up to date" in cli("install").output
    assert state() == before


def test_a_failed_install_leaves_nothing_and_names_the_statement(blank):
    db = blank()
    broken = release("1", {"seeds/x.sql": "\nSELECT 1 / 0"}, only=SKELETON)
    with pytest.raises(psycopg.errors.DivisionByZero, match=r"sql/seeds/x.sql:2"):
        install(db.connection, Plan(release=broken))
    assert db.column(SCHEMAS) == []


def test_a_schema_with_other_things_in_it_is_refused_and_an_empty_one_is_used(blank, another, cli):
    db = blank()
    admin = another(db, db.admin_dsn)
    owner, name = db.connection.info.user, db.connection.info.dbname
    admin.sql(f"CREATE SCHEMA mine AUTHORIZATION {owner}; CREATE TABLE mine.t ()")
    admin.sql(f"REVOKE CREATE ON DATABASE {name} FROM {owner}")
    for how in ([], ["--dry-run"]):
        assert "is not empty" in cli("install", *how, "--dsn", db.dsn, "--schema", "mine").output
    admin.sql("DROP TABLE mine.t")
    assert cli("install", "--dsn", db.dsn, "--schema", "mine").exit_code == 0


def test_a_database_that_is_not_utf8_is_refused(blank, another, cli):
    db = blank()
    admin, name = another(db, db.admin_dsn), f"{db.connection.info.dbname}_latin"
    admin.sql(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'")
    try:
        result = cli("install", "--dsn", make_conninfo(db.admin_dsn, dbname=name))
    finally:
        admin.sql(f"DROP DATABASE {name} WITH (FORCE)")
    assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert "needs a UTF8 database" in result.output


def test_public_gets_nothing_even_under_default_privileges(blank):
    db = blank()
    for kind in ("SCHEMAS", "TABLES", "SEQUENCES", "FUNCTIONS"):
        db.sql(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO PUBLIC")
    install(db.connection, Plan())
    assert (
        db.column("""
        SELECT 'schema' WHERE has_schema_privilege('public', 'wi', 'USAGE, CREATE')
        UNION SELECT proname FROM pg_proc WHERE pronamespace = 'wi'::regnamespace
            AND has_function_privilege('public', oid, 'EXECUTE')
        UNION SELECT relname FROM pg_class WHERE relnamespace = 'wi'::regnamespace
            AND has_table_privilege('public', oid, 'SELECT, INSERT, UPDATE, DELETE')""")
        == []
    )


def test_every_function_with_its_owners_rights_pins_its_search_path(wi):
    paths = wi.column("""
        SELECT (SELECT c FROM unnest(proconfig) c WHERE starts_with(c, 'search_path='))
        FROM pg_proc WHERE pronamespace = 'wi'::regnamespace AND prosecdef""")
    assert set(paths) == {"search_path=pg_catalog, pg_temp"}


def test_the_language_chooses_how_words_are_stemmed(blank, cli):
    db = blank()
    target = ["--dsn", db.dsn, "--schema", "wi"]
    assert "klingon" in cli("install", *target, "--language", "klingon").output
    assert "not the name" in cli("install", *target, "--language", "x); --").output
    assert cli("install", *target, "--language", "German").exit_code == 0
    assert db.value("SELECT to_tsvector('wi.search'::regconfig, 'Häuser')::text") == "'haus':1"
    assert "is up to date" in cli("install", *target).output


def test_the_bundle_makes_what_the_installer_makes(blank, cli):
    by_script, by_tool = blank("Org-1"), blank("Org-1")
    psql(by_script.dsn, cli("bundle", "--schema", "Org-1").stdout)
    install(by_tool.connection, Plan("Org-1"))
    assert definitions(by_script.dsn) == definitions(by_tool.dsn)
    assert cli("status", "--dsn", by_script.dsn, "--schema", "Org-1").exit_code == 0


def test_a_bundle_inside_another_tools_transaction_hands_back_its_settings(blank, cli):
    db = blank()
    with db.connection.transaction(force_rollback=True):
        db.sql("SET LOCAL search_path = mine, public")
        db.connection.execute(cli("bundle", "--schema", "wi", "--no-transaction").stdout)
        assert db.value("SHOW search_path") == "mine, public"
        assert db.column(SCHEMAS) == ["wi"]
    assert db.column(SCHEMAS) == []


def test_all_covers_every_install_and_goes_on_past_one_that_fails(blank, cli):
    db = blank()
    install(db.connection, Plan("ahead", release=release("99", {}, only=SKELETON)))
    install(db.connection, Plan("behind", release=release("0.0.1", {}, only=SKELETON)))
    result = cli("install", "--all", "--dsn", db.dsn)
    assert result.exit_code == 1
    assert "which is newer" in result.stderr
    assert "1 of 2 failed: ahead" in result.stderr
    assert 'Brought schema "behind" from pywi 0.0.1' in result.stdout
    assert db.value("SELECT behind.create_namespace(-1, 'acme')")

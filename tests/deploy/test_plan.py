import pytest

from pywi import PywiError
from pywi.deploy.names import rename
from pywi.deploy.plan import Plan
from tests.support.releases import release


def plan_of(sql, path="functions/x.sql"):
    return release("1", {path: sql}, only=["migrations/0000_ledger.sql"])


@pytest.mark.parametrize(
    ("source", "renamed"),
    [
        ("SELECT wi.f(), kiwi.g() FROM wi.t", 'SELECT "o".f(), kiwi.g() FROM "o".t'),
        ("SELECT 'é wi.f', \"wi.f\" -- wi.f", "SELECT 'é wi.f', \"wi.f\" -- wi.f"),
        ("SELECT '障害', wi.f()", "SELECT '障害', \"o\".f()"),
        (
            "SELECT 'wi.t'::regclass, 'wi'::regnamespace",
            "SELECT '\"o\".t'::regclass, '\"o\"'::regnamespace",
        ),
        ("DO $$ EXECUTE $q$wi.%I$q$ || 'wi.x' $$", "DO $$ EXECUTE $q$\"o\".%I$q$ || 'wi.x' $$"),
        ("GRANT USAGE ON SCHEMA wi TO wi", 'GRANT USAGE ON SCHEMA "o" TO wi'),
    ],
)
def test_renaming_touches_code_and_leaves_text_alone(source, renamed):
    assert rename(source, "o") == renamed


@pytest.mark.parametrize(
    "name", ["", "a'b", 'a"b', "a%s", "a$$b", "a b", "x" * 64, "pg_x", "public"]
)
def test_a_schema_name_that_is_unsafe_or_taken_is_refused(name):
    with pytest.raises(PywiError, match="schema name"):
        Plan(name)


def test_each_object_follows_what_its_creation_needs_and_plpgsql_may_recurse():
    code = plan_of("""
        CREATE TRIGGER t AFTER INSERT ON wi.x EXECUTE FUNCTION wi._fire();
        CREATE FUNCTION wi._fire() RETURNS trigger LANGUAGE plpgsql
            AS $$ DECLARE v wi.shown; BEGIN PERFORM wi._ping(); END $$;
        CREATE VIEW wi.shown AS SELECT wi._outer();
        CREATE FUNCTION wi._outer() RETURNS int LANGUAGE sql AS $$ SELECT wi._ping() $$;
        CREATE FUNCTION wi._ping() RETURNS int LANGUAGE plpgsql
            AS $$ DECLARE v int := wi._outer(); BEGIN PERFORM FROM wi.shown; END $$;
    """).code
    assert [c.name for c in code] == ["_ping", "_outer", "shown", "_fire", "t"]


F = "RETURNS int LANGUAGE sql AS $$ SELECT {} $$;"


@pytest.mark.parametrize(
    ("path", "sql", "message"),
    [
        ("views/x.sql", "\n\nCREATE VIEW wi.x AS SELEC", r"views/x.sql:3: syntax error"),
        ("views/x.sql", "CREATE VIEW x AS SELECT 1", "must be written wi.x"),
        ("views/x.sql", "CREATE OR REPLACE VIEW wi.x AS SELECT 1", "plain CREATE"),
        ("views/x.sql", "CREATE TABLE wi.x ()", "belongs in sql/migrations"),
        ("views/x.sql", "COMMENT ON VIEW wi.x IS 'x'", "wi.x is not code"),
        (
            "functions/x.sql",
            f"CREATE FUNCTION wi.f() {F.format(1)} CREATE FUNCTION wi.f(a int) {F.format(1)}",
            "also defined",
        ),
        (
            "functions/x.sql",
            f"CREATE FUNCTION wi.f() {F.format('wi.g()')}"
            f"CREATE FUNCTION wi.g() {F.format('wi.f()')}",
            "need each other",
        ),
        ("migrations/x.sql", "", "NNNN_subject"),
        ("migrations/0001_x.sql", "DROP TABLE wi.x CASCADE", "CASCADE"),
        ("migrations/0001_x.sql", "CREATE INDEX CONCURRENTLY i ON wi.x (a)", "online.sql"),
        ("migrations/0001_x.online.sql", "ALTER TABLE wi.x ADD a int", "holds only"),
    ],
)
def test_a_faulty_source_is_refused_with_its_place(path, sql, message):
    with pytest.raises(PywiError, match=message):
        plan_of(sql, path)

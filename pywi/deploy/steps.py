"""The statements of a first install, and the parts that an upgrade shares with it."""

import json
from collections.abc import Iterable, Iterator

from psycopg.sql import quote

from pywi.deploy.code import Code
from pywi.deploy.migrations import Migration, in_transaction
from pywi.deploy.plan import Plan, Step
from pywi.deploy.state import SERVER

_CHECK_SERVER = """DO $$
BEGIN
    IF current_setting('server_version_num')::integer < 150000 THEN
        RAISE 'pywi needs PostgreSQL 15 or later, not %', current_setting('server_version');
    END IF;
    IF current_setting('server_encoding') <> 'UTF8' THEN
        RAISE 'pywi needs a UTF8 database, and "%" is %',
            current_database(), current_setting('server_encoding')
            USING HINT = 'Use CREATE DATABASE ... TEMPLATE template0 ENCODING ''UTF8''.';
    END IF;
END
$$"""

# IF NOT EXISTS would ask for CREATE on the database even when a DBA has made the schema already.
_CLAIM_SCHEMA = """DO $$
BEGIN
    IF EXISTS (SELECT FROM pg_depend
               WHERE refclassid = 'pg_namespace'::regclass AND refobjid = to_regnamespace({name})
                 AND classid NOT IN ('pg_default_acl'::regclass, 'pg_extension'::regclass)) THEN
        RAISE 'schema % is not empty', {name} USING HINT = 'pywi needs a schema of its own.';
    ELSIF to_regnamespace({name}) IS NULL THEN
        CREATE SCHEMA wi;
    END IF;
END
$$"""


def fresh_install(plan: Plan) -> list[Step]:
    """Everything, for one transaction."""
    return framed(plan, [check_server(), claim_schema(plan), *_contents(plan)])


def claim_schema(plan: Plan) -> Step:
    return plan.step(_CLAIM_SCHEMA.format(name=quote(f'"{plan.schema}"')), "the schema")


def check_server() -> Step:
    return Step(_CHECK_SERVER, "the server")


def _contents(plan: Plan) -> Iterator[Step]:
    """What fills an empty schema."""
    release = plan.release
    for migration in release.migrations:
        for statement in migration.statements:
            yield plan.step(in_transaction(migration, statement, plan.language), statement.origin)
    for sql in plan.new_tables:
        yield plan.step(sql, "the tables")
    yield record_migrations(plan, release.migrations)
    yield record_version(plan)
    for code in release.code:
        yield from create(plan, code)
    yield from seeds(plan)
    yield record_objects(plan, "'{}'", release.code)
    yield revoke_public(plan)


def framed(plan: Plan, steps: Iterable[Step]) -> list[Step]:
    """Keeps users' objects out of name resolution. The caller's settings come back at the end,
    since a migration tool goes on using the same transaction."""
    settings = "search_path, role, lock_timeout, idle_in_transaction_session_timeout"
    names = f"unnest('{{{settings}}}'::text[]) s"
    save = f"PERFORM set_config('pywi.' || s, current_setting(s), true) FROM {names};"
    restore = f"PERFORM set_config(s, current_setting('pywi.' || s), true) FROM {names};"
    return [
        Step(block(save), "the session's settings"),
        Step("SET LOCAL search_path = pg_catalog, pg_temp", "the session's settings"),
        *(plan.step(sql, "the preparation") for sql in plan.first),
        *steps,
        *(plan.step(sql, "the completion") for sql in plan.last),
        Step(block(restore), "the session's settings"),
    ]


def block(body: str) -> str:
    return f"DO $pywi$ BEGIN {body} END $pywi$"


def create(plan: Plan, code: Code) -> Iterator[Step]:
    for sql in [code.create, *code.comments]:
        yield plan.step(sql, code.source.origin)


def json_literal(value: object) -> str:
    return quote(json.dumps(value, indent=1))


def seeds(plan: Plan) -> Iterator[Step]:
    return (plan.step(seed.text, seed.origin) for seed in plan.release.seeds)


def revoke_public(plan: Plan) -> Step:
    return plan.step("SELECT wi._revoke_public()", "PUBLIC's rights")


def record_objects(plan: Plan, before: str, written: Iterable[Code]) -> Step:
    checksums = json_literal({code.key: code.checksum for code in written})
    return plan.step(f"SELECT wi._record_objects({before}, {checksums})", "the manifest")


def record_migrations(plan: Plan, migrations: Iterable[Migration], finished: bool = True) -> Step:
    rows = ",\n".join(
        f"({quote(m.name)}, {quote(m.checksum)}, now(), {finished})" for m in migrations
    )
    sql = (
        f"INSERT INTO wi.schema_migrations (name, checksum, applied_at, finished) VALUES\n{rows}\n"
        "ON CONFLICT (name) DO UPDATE SET finished = excluded.finished"
    )
    return plan.step(sql, "the ledger")


def record_version(plan: Plan) -> Step:
    release = plan.release
    body = f"""DO $$
DECLARE
    v_id integer := (SELECT coalesce(max(id), 0) + 1 FROM wi.schema_versions);
    v_server text := {SERVER};
BEGIN
    INSERT INTO wi.schema_versions (id, version, digest, server, installed_at)
    VALUES (v_id, {quote(release.version)}, {quote(release.digest)}, v_server, now());
END
$$"""
    return plan.step(body, "the ledger")

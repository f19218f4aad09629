"""The statements of an upgrade: one transaction, then what must not hold the application up."""

import re
from collections.abc import Iterator

from psycopg.sql import quote

from pywi.deploy import migrations, steps
from pywi.deploy.changes import Changes
from pywi.deploy.code import Code
from pywi.deploy.names import mentions
from pywi.deploy.plan import Plan, Step
from pywi.deploy.sources import Statement, strings
from pywi.deploy.steps import json_literal

PATIENCE = 60.0

# What another role made would be out of the reach of the owner's functions, and its own functions
# would run with that role's rights.
_ACT_AS_OWNER = """DO $$
DECLARE
    v_owner name := (
        SELECT pg_get_userbyid(c.relowner) FROM pg_catalog.pg_class c
        WHERE c.relnamespace = 'wi'::regnamespace AND c.relname = 'schema_versions');
BEGIN
    IF NOT pg_has_role(v_owner, 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('the install in schema %s belongs to role %I',
                             'wi'::regnamespace, v_owner),
            HINT = 'Connect as that role, or as a member of it.';
    ELSIF v_owner <> current_user THEN
        PERFORM set_config('pywi.upgrader', current_setting('role'), true);
        PERFORM set_config('role', v_owner, true);
    END IF;
END
$$"""


def act_as_owner(plan: Plan) -> Step:
    return plan.step(_ACT_AS_OWNER, "the install's owner")


def transaction(plan: Plan, changes: Changes, patience: float = PATIENCE) -> list[Step]:
    return steps.framed(plan, _contents(plan, changes, patience))


def _contents(plan: Plan, changes: Changes, patience: float) -> Iterator[Step]:
    yield act_as_owner(plan)
    yield _check_starting_point(plan, changes)
    for code in changes.code:
        if code.is_deploy_helper:
            for sql in ["CREATE OR REPLACE" + code.create[len("CREATE") :], *code.comments]:
                yield plan.step(sql, code.source.origin)
    yield plan.step("SELECT wi._begin_upgrade()", "the upgrade")
    if locks := list(changes.locks().items()):
        arguments = f"{json_literal(locks)}, '{patience} seconds'"
        yield plan.step(f"SELECT wi._take_locks({arguments})", "the upgrade's locks")
    # No further lock is waited for. Zero would mean no limit.
    yield Step("SET LOCAL lock_timeout = '5ms'", "the upgrade's locks")

    is_extension = changes.installed.is_extension
    for key in changes.obsolete:
        if key.startswith("trigger ") or is_extension:
            sql = (
                f"SELECT wi._set_aside(classid, objid) FROM wi._code() WHERE object = {quote(key)}"
            )
            yield plan.step(sql, "obsolete code")
    for migration in changes.migrations:
        for statement in migration.statements:
            yield from _make_way(plan, changes, statement)
            sql = migrations.in_transaction(migration, statement, plan.language)
            if migration.name in changes.installed.unfinished:
                sql = _repeatable(statement, sql)
            yield plan.step(sql, statement.origin)
    yield from _code(plan, changes)
    yield from steps.seeds(plan)
    yield steps.record_objects(plan, "wi._recall('catalog')", changes.code)
    if not is_extension:  # There, a trigger does this at commit.
        yield plan.step("SELECT wi._end_upgrade()", "users' grants and views")
    yield steps.revoke_public(plan)
    if changes.migrations:
        yield steps.record_migrations(plan, changes.migrations)
    if changes.online:
        yield steps.record_migrations(plan, changes.online, finished=False)
    if is_extension:  # From PostgreSQL 18, that trigger runs as the role that set it off.
        yield plan.step("SELECT wi._act_as_upgrader()", "users' grants and views")
    if changes.is_new_version:
        yield steps.record_version(plan)


def afterwards(plan: Plan, changes: Changes, patience: float = PATIENCE) -> Iterator[Step]:
    """Statements to run one by one, outside a transaction. Each can be interrupted."""
    for migration in changes.online:
        touched: dict[str, str] = {}
        for statement in migration.statements:
            yield from _drop_failed_build(plan, changes, statement, "CONCURRENTLY ")
            if migrations.is_backfill(statement):
                yield plan.step(migrations.repeated(statement, "COMMIT;"), statement.origin)
            else:
                yield plan.step(_repeatable(statement, statement.text), statement.origin)
            touched |= dict.fromkeys(_touched(statement), "")
        yield steps.record_objects(plan, f"wi._catalog() || {json_literal(touched)}", [])
        yield steps.record_migrations(plan, [migration])
    if obsolete := [key for key in changes.obsolete if not key.startswith("trigger ")]:
        arguments = f"{json_literal(obsolete)}, '{patience} seconds'"
        yield plan.step(f"SELECT wi._drop_obsolete({arguments})", "obsolete code")


def _check_starting_point(plan: Plan, changes: Changes) -> Step:
    """A script is right only for the version that it was written against."""
    installed = changes.installed
    body = f"""
    IF (SELECT digest FROM wi.schema_versions ORDER BY id DESC LIMIT 1) <> {quote(installed.digest)}
    THEN
        RAISE 'this upgrade was written for another build of pywi (%)', {quote(installed.version)};
    END IF;
"""
    return plan.step(steps.block(body), "the installed version")


def _make_way(plan: Plan, changes: Changes, statement: Statement) -> Iterator[Step]:
    yield from _drop_failed_build(plan, changes, statement, "")
    for command in statement.find("AlterTableCmd"):
        if command["subtype"] in ("AT_DropColumn", "AT_AlterColumnType"):
            table = statement.node["relation"]["relname"]
            arguments = f"'pg_class', 'wi.{table}'::regclass, {quote(command['name'])}"
            yield plan.step(f"SELECT wi._set_dependents_aside({arguments})", statement.origin)


def _code(plan: Plan, changes: Changes) -> Iterator[Step]:
    """Changed code, and unchanged code that may have been set aside for a change beneath it."""
    changed = {code.key for code in changes.code}
    shaken = set(changed)
    objects = [code for code in plan.release.code if not code.is_deploy_helper]
    for code in objects:
        stands_on_tables = code.kind in ("view", "trigger") or "sql_body" in code.source.node
        if code.needs & shaken or (changes.migrations and stands_on_tables):
            shaken.add(code.key)
    # PostgreSQL records nothing about the types in a function's body. An open session would go on
    # using a dropped type's oid, unless the function is replaced too.
    types = {code.name for code in objects if code.kind == "type" and code.key in shaken}
    for code in objects:
        if types and code.kind == "function" and types & {m.name for m in mentions(code.create)}:
            changed.add(code.key)
        if code.key in changed or code.key in shaken:
            yield from _replace(plan, code, only_if_missing=code.key not in changed)


def _replace(plan: Plan, code: Code, only_if_missing: bool) -> Iterator[Step]:
    arguments = f"{quote(code.key)}, $definition${code.create}$definition$, {only_if_missing}"
    for sql in [f"SELECT wi._replace({arguments})", *code.comments]:
        yield plan.step(sql, code.source.origin)


def _drop_failed_build(
    plan: Plan, changes: Changes, statement: Statement, how: str
) -> Iterator[Step]:
    if (index := statement.node.get("idxname")) in changes.installed.invalid_indexes:
        yield plan.step(f"DROP INDEX {how}IF EXISTS wi.{index}", statement.origin)


def _repeatable(statement: Statement, sql: str) -> str:
    """An index change that an interrupted upgrade may already have made."""
    if not statement.node.get("concurrent"):
        return sql
    guard = "IF NOT EXISTS" if statement.kind == "IndexStmt" else "IF EXISTS"
    pattern = rf"\bINDEX(\s+CONCURRENTLY)?(\s+{guard})?\b"
    return re.sub(pattern, rf"INDEX\1 {guard}", sql, count=1, flags=re.IGNORECASE)


def _touched(statement: Statement) -> list[str]:
    """The manifest's names for what an online statement changes."""
    node = statement.node
    if statement.kind == "IndexStmt":
        return [f"index {node['idxname']}"]
    if statement.kind == "DropStmt":
        return [f"index {strings(name['List']['items'])[-1]}" for name in node["objects"]]
    table = node["relation"]["relname"]
    return [f"constraint {name} on {table}" for name in migrations.validated(statement)]

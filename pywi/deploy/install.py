"""Applies a plan to a database: a first install, an upgrade, or a repair."""

import random
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.errors import DeadlockDetected, LockNotAvailable

from pywi import PywiError
from pywi.deploy import citus, steps, upgrade
from pywi.deploy.changes import Change, Changes
from pywi.deploy.extension import extension_plan
from pywi.deploy.plan import Plan, Step
from pywi.deploy.state import installed_schemas, is_extension, read_installed, require_installed


@dataclass(frozen=True)
class Outcome:
    """`previous` is None for a first install. `kept` is obsolete code that is still in use."""

    previous: str | None
    changes: list[Change]
    kept: list[str]


def install(
    connection: psycopg.Connection[Any],
    plan: Plan,
    patience: float = upgrade.PATIENCE,
    on_citus: bool = False,
) -> Outcome:
    """Bring the schema to the plan's release, over an autocommit connection. `patience` is how
    many seconds to go on trying for locks."""
    plan = fitted(connection, plan, on_citus)
    deadline = time.monotonic() + patience
    while True:
        try:
            with _turn(connection, plan.schema):
                if plan.schema not in installed_schemas(connection):
                    run(connection, plan, steps.fresh_install(plan))
                    return Outcome(None, [], [])
                # Before the first read: Citus gives each role its own connection to a worker, and
                # the two would wait for each other's locks.
                run(connection, plan, [upgrade.act_as_owner(plan)])
                installed = require_installed(connection, plan.schema)
                changes = Changes(installed, plan.release)
                if installed.is_extension:
                    return _as_it_is(changes)
                left = round(max(deadline - time.monotonic(), 0), 3)
                run(connection, plan, upgrade.transaction(plan, changes, left))
            break
        except (LockNotAvailable, DeadlockDetected) as error:
            if time.monotonic() > deadline:
                if not error.diag.message_hint:
                    error.add_note("nothing was changed; pg_stat_activity shows what is running")
                raise
            time.sleep(random.uniform(0.1, 0.5))
    kept = _finish(connection, plan, patience) if changes.online or changes.obsolete else []
    made = [change for change in changes.listed() if change.subject not in kept]
    return Outcome(installed.version, made, kept)


def preview(connection: psycopg.Connection[Any], plan: Plan) -> Changes | None:
    """What `install` would change, or None if it would be a first install. Changes nothing."""
    if installed := read_installed(connection, plan.schema):
        return Changes(installed, plan.release)
    with connection.transaction(force_rollback=True):
        run(connection, plan, [steps.check_server(), steps.claim_schema(plan)])
    return None


def fitted(connection: psycopg.Connection[Any], plan: Plan, on_citus: bool = False) -> Plan:
    """The plan for this database: an install that is on Citus stays there."""
    if is_extension(connection, plan.schema):
        return extension_plan(plan)
    if citus.is_distributed(connection, plan.schema):
        return citus.citus_plan(plan)
    if not on_citus:
        return plan
    citus.check(connection, plan.schema)
    query = "SELECT FROM pg_namespace WHERE nspname = %s"
    if connection.execute(query, [plan.schema]).rowcount:
        raise PywiError(f'schema "{plan.schema}" exists, and is not distributed by Citus')
    return citus.citus_plan(plan)


def run(connection: psycopg.Connection[Any], plan: Plan, todo: Iterable[Step]) -> None:
    for step in map(citus.ShardNames(connection, plan.schema), todo):
        try:
            connection.execute(step.sql, prepare=False)
        except psycopg.Error as error:
            if step.about.startswith("sql/"):
                error.add_note(f"at {step.about}")
            raise


def _as_it_is(changes: Changes) -> Outcome:
    """Only ALTER EXTENSION may change an extension."""
    installed = changes.installed
    if changes.listed() or installed.version != changes.release.version:
        raise PywiError(
            f'schema "{installed.schema}" belongs to the extension; write its update with '
            "`pywi bundle --upgrade --extension DIR`, then run ALTER EXTENSION pywi UPDATE"
        )
    return Outcome(installed.version, [], [])


def _finish(connection: psycopg.Connection[Any], plan: Plan, patience: float) -> list[str]:
    """Run what comes after the transaction, unless another installer has done so meanwhile."""
    with _turn(connection, plan.schema):
        _lock(connection, "pg_advisory_lock", plan.schema)
    try:
        if changes := preview(connection, plan):
            run(connection, plan, upgrade.afterwards(plan, changes, patience))
        changes = preview(connection, plan)
        return changes.obsolete if changes else []
    finally:
        if not connection.closed:
            _lock(connection, "pg_advisory_unlock", plan.schema)


@contextmanager
def _turn(connection: psycopg.Connection[Any], schema: str) -> Iterator[None]:
    """A transaction in which no other installer is at work on the schema. It polls: a waiting
    statement holds a snapshot, and the other installer's index build would wait for that."""
    while True:
        with connection.transaction():
            connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
            if _lock(connection, "pg_try_advisory_xact_lock", schema):
                yield
                return
        time.sleep(0.1)


def _lock(connection: psycopg.Connection[Any], function: str, schema: str) -> bool:
    query = f"SELECT {function}(hashtext('pywi'), hashtext(%s))"
    return connection.execute(query, [schema], prepare=False).fetchone() == (True,)

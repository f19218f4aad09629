"""Applies a plan to a database."""

from collections.abc import Iterable
from typing import Any

import psycopg

from pywi import PywiError
from pywi.deploy import steps
from pywi.deploy.plan import Plan, Step


def install(connection: psycopg.Connection[Any], plan: Plan) -> None:
    with connection.transaction():
        connection.execute(
            "SELECT pg_advisory_xact_lock(hashtext('pywi'), hashtext(%s))", [plan.schema]
        )
        ledger = f'"{plan.schema}".schema_versions'
        if connection.execute("SELECT to_regclass(%s)", [ledger]).fetchone() == (None,):
            run(connection, steps.fresh_install(plan))
        elif connection.execute(f"SELECT digest FROM {ledger}").fetchone() == (
            plan.release.digest,
        ):
            run(connection, steps.seed_and_seal(plan))
        else:
            raise PywiError(f'schema "{plan.schema}" holds another version')


def run(connection: psycopg.Connection[Any], todo: Iterable[Step]) -> None:
    for step in todo:
        try:
            connection.execute(step.sql, prepare=False)
        except psycopg.Error as error:
            error.add_note(f"at {step.about}")
            raise

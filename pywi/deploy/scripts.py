"""Installs and upgrades as SQL text, for psql or another migration tool."""

from collections.abc import Iterable

from pywi import PywiError
from pywi.deploy import steps, upgrade
from pywi.deploy.changes import Changes
from pywi.deploy.plan import Plan, Step


def install_script(plan: Plan, own_transaction: bool = True) -> str:
    header = f'-- Installs pywi {plan.release.version} into schema "{plan.schema}".\n\n'
    return header + _transaction(steps.fresh_install(plan), own_transaction)


def upgrade_script(plan: Plan, changes: Changes, own_transaction: bool = True) -> str:
    afterwards = statements(upgrade.afterwards(plan, changes))
    if afterwards and not own_transaction:
        raise PywiError(
            "this upgrade has steps that follow its transaction, so its script must commit; "
            "leave out --no-transaction"
        )
    versions = f"from pywi {changes.installed.version} to {plan.release.version}"
    header = f'-- Upgrades schema "{plan.schema}" {versions}.\n\n'
    if afterwards:
        # After a rollback, those steps would drop code that the old version still needs.
        header += "\\set ON_ERROR_STOP on\n\n"
    return header + _transaction(upgrade.transaction(plan, changes), own_transaction) + afterwards


def statements(todo: Iterable[Step]) -> str:
    return "".join(f"{step.sql};\n\n" for step in todo)


def _transaction(todo: list[Step], own: bool) -> str:
    if not own:
        return statements(todo)
    begin = "SET client_encoding = 'UTF8';\n\nBEGIN ISOLATION LEVEL READ COMMITTED;\n\n"
    return f"{begin}{statements(todo)}COMMIT;\n\n"

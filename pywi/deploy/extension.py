"""The same release as a package for CREATE EXTENSION."""

from dataclasses import replace
from pathlib import Path

from pywi import PywiError
from pywi.deploy import scripts, steps, upgrade
from pywi.deploy.changes import Changes
from pywi.deploy.code import Code, ordered_code
from pywi.deploy.migrations import Migration
from pywi.deploy.names import tokens
from pywi.deploy.plan import Plan
from pywi.deploy.sources import SQL_ROOT, Statement, read_folders

# A plain install is restored before its triggers exist. An extension's are there from the start,
# and would derive again the rows that the dump already holds. These two settings open every
# script that pg_dump writes; the API's own search path is never empty.
_RESTORING = (
    """current_setting('search_path') IN ('', '""') """
    "AND current_setting('check_function_bodies') = 'off'"
)


def extension_plan(plan: Plan) -> Plan:
    release = plan.release
    own = read_folders(SQL_ROOT, "extension")
    is_table = [s.kind == "CreateStmt" or s.node.get("objtype") == "OBJECT_TABLE" for s in own]
    tables = Migration("extension", [s for s, table in zip(own, is_table, strict=True) if table])
    code = [_off_in_a_restore(c) if c.kind == "trigger" else c for c in release.code]
    code += ordered_code([s for s, table in zip(own, is_table, strict=True) if not table])
    register = f"SELECT wi._register_tables($when${_RESTORING}$when$)"
    seeds = [*release.seeds, Statement.parse(register, "sql/extension/restore.sql")]
    migrations = [tables, *release.migrations]
    return replace(plan, release=replace(release, migrations=migrations, code=code, seeds=seeds))


def write_package(plan: Plan, folder: Path, changes: Changes | None = None) -> list[Path]:
    """Write the control file and the script; with `changes`, the update script too."""
    version = plan.release.version
    files = {
        "pywi.control": (
            "comment = 'A work-item engine: issues, tasks, epics, OKRs and requirements'\n"
            f"default_version = '{version}'\n"
            "encoding = 'UTF8'\n"
            "relocatable = false\n"
            # Otherwise a restore may create pywi first, and so without its substring index.
            "requires = 'pg_trgm'\n"
            f"schema = '{plan.schema}'\n"
            "superuser = false\n"
        ),
        f"pywi--{version}.sql": scripts.statements(steps.fresh_install(plan)),
    }
    if changes:
        if changes.installed.version == version:
            raise PywiError(f"the extension is at version {version} already")
        files[f"pywi--{changes.installed.version}--{version}.sql"] = scripts.statements(
            upgrade.transaction(plan, changes)
        )
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return [folder / name for name in files]


def _off_in_a_restore(trigger: Code) -> Code:
    offsets = {word.upper(): offset for offset, word in reversed(tokens(trigger.create))}
    if "INSTEAD" in offsets:
        return trigger
    text, end = trigger.create, offsets["EXECUTE"]
    start = offsets.get("WHEN", end)
    own = f" AND {text[start + len('WHEN') : end]}" if start < end else ""
    return replace(trigger, create=f"{text[:start]}WHEN (NOT ({_RESTORING}){own}) {text[end:]}")

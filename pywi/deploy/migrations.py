"""Migrations: numbered, checksummed, forward only.

A file named NNNN_subject.online.sql holds work that must not block the application: concurrent
index builds, constraint validation, and backfills. An upgrade runs it after its transaction.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pywi import PywiError
from pywi.deploy.names import tokens
from pywi.deploy.sources import Statement, checksum, read_file


@dataclass(frozen=True)
class Migration:
    name: str
    statements: list[Statement]

    @property
    def is_online(self) -> bool:
        return self.name.endswith(".online")

    @cached_property
    def checksum(self) -> str:
        """Of the tokens alone, so that a better comment or layout is not an alteration."""
        return checksum(word for s in self.statements for _, word in tokens(s.text))


def read_migrations(root: Path) -> list[Migration]:
    migrations = []
    for path in sorted((root / "migrations").glob("*.sql")):
        if not re.fullmatch(r"\d{4}_\w+(\.online)?", path.stem):
            raise PywiError(f"sql/migrations/{path.name} must be named NNNN_subject.sql")
        migration = Migration(path.stem, read_file(path, root))
        for statement in migration.statements:
            _check(statement, migration.is_online)
        migrations.append(migration)
    return migrations


def _check(statement: Statement, is_online: bool) -> None:
    concurrent = statement.node.get("concurrent")
    if statement.kind in ("TransactionStmt", "CreateFunctionStmt", "ViewStmt", "CreateTrigStmt"):
        raise statement.fault("a migration holds no code and no transaction control")
    if "DROP_CASCADE" in statement.find("behavior"):
        raise statement.fault("CASCADE could drop users' objects")
    if concurrent and not is_online:
        raise statement.fault("CONCURRENTLY belongs in a migration named NNNN_subject.online.sql")
    if is_online and not (concurrent or is_backfill(statement) or validated(statement)):
        raise statement.fault(
            "an online migration holds only concurrent index changes, validations and backfills"
        )


def is_backfill(statement: Statement) -> bool:
    """In an online migration, such a statement is repeated until it touches no row."""
    return statement.kind in ("UpdateStmt", "InsertStmt", "DeleteStmt")


def validated(statement: Statement) -> list[str]:
    """The constraints that an ALTER TABLE validates, if it does nothing else."""
    commands = list(statement.find("AlterTableCmd"))
    names = [c["name"] for c in commands if c["subtype"] == "AT_ValidateConstraint"]
    return names if len(names) == len(commands) else []


def in_transaction(migration: Migration, statement: Statement, language: str) -> str:
    """The statement as it runs inside the install's transaction."""
    if statement.node.get("concurrent"):
        return re.sub(r"\s+CONCURRENTLY\b", "", statement.text, count=1, flags=re.IGNORECASE)
    if migration.is_online and is_backfill(statement):
        return repeated(statement)
    return _in_language(statement, language)


def repeated(backfill: Statement, between: str = "") -> str:
    loop = f"LOOP\n{backfill.text};\nEXIT WHEN NOT FOUND; {between}\nEND LOOP;"
    return f"DO $backfill$ BEGIN {loop} END $backfill$"


def _in_language(statement: Statement, language: str) -> str:
    """The statement's text, with the search configuration copied from `language`."""
    if statement.kind != "DefineStmt" or statement.node["kind"] != "OBJECT_TSCONFIGURATION":
        return statement.text
    if not re.fullmatch(r"\w+(\.\w+)?", language):
        raise PywiError(f"language {language!r} is not the name of a text search configuration")
    parts = language.lower().split(".")
    name = ".".join(f'"{part}"' for part in ["pg_catalog", *parts][-2:])
    return statement.text.replace("pg_catalog.english", name)

"""Migrations: numbered, checksummed, forward only."""

import re
from dataclasses import dataclass
from pathlib import Path

from pywi import PywiError
from pywi.deploy.names import tokens
from pywi.deploy.sources import Statement, checksum, read_file


@dataclass(frozen=True)
class Migration:
    name: str
    statements: list[Statement]

    @property
    def checksum(self) -> str:
        """Of the tokens alone, so that a better comment or layout is not an alteration."""
        return checksum(word for s in self.statements for _, word in tokens(s.text))


def read_migrations(root: Path) -> list[Migration]:
    migrations = []
    for path in sorted((root / "migrations").glob("*.sql")):
        if not re.fullmatch(r"\d{4}_\w+", path.stem):
            raise PywiError(f"sql/migrations/{path.name} must be named NNNN_subject.sql")
        migrations.append(Migration(path.stem, read_file(path, root)))
    return migrations


def in_language(statement: Statement, language: str) -> str:
    """The statement's text, with the search configuration copied from `language`."""
    if statement.kind != "DefineStmt" or statement.node["kind"] != "OBJECT_TSCONFIGURATION":
        return statement.text
    if not re.fullmatch(r"\w+(\.\w+)?", language):
        raise PywiError(f"language {language!r} is not the name of a text search configuration")
    parts = language.lower().split(".")
    name = ".".join(f'"{part}"' for part in ["pg_catalog", *parts][-2:])
    return statement.text.replace("pg_catalog.english", name)

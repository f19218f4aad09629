"""The plan: everything that one version of pywi puts into one schema, in order."""

from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path

from pywi import DEFAULT_SCHEMA
from pywi.deploy.code import Code, ordered_code
from pywi.deploy.migrations import Migration, read_migrations
from pywi.deploy.names import check_schema_name, rename
from pywi.deploy.sources import SQL_ROOT, Statement, checksum, read_folders, strings


@dataclass(frozen=True)
class Release:
    """The parsed sources, which name the default schema."""

    version: str
    migrations: list[Migration]
    code: list[Code]
    seeds: list[Statement]

    @classmethod
    def read(cls, root: Path, version: str) -> "Release":
        code = ordered_code(read_folders(root, "functions", "views", "triggers"))
        return cls(version, read_migrations(root), code, read_folders(root, "seeds"))

    @property
    def tables(self) -> set[str]:
        """The tables that migrations leave, besides partitions made in DO blocks."""
        names = set()
        for statement in (s for migration in self.migrations for s in migration.statements):
            node = statement.node
            if statement.kind == "CreateStmt":
                names.add(node["relation"]["relname"])
            elif node.get("removeType") == "OBJECT_TABLE":
                names -= {strings(table["List"]["items"])[-1] for table in node["objects"]}
            elif node.get("renameType") == "OBJECT_TABLE":
                names = names - {node["relation"]["relname"]} | {node["newname"]}
        return names

    @property
    def digest(self) -> str:
        parts = [migration.checksum for migration in self.migrations]
        parts += sorted(code.checksum for code in self.code)
        return checksum(parts + [seed.text for seed in self.seeds])


@cache
def current_release() -> Release:
    return Release.read(SQL_ROOT, metadata.version("pywi-postgres"))


@dataclass(frozen=True)
class Step:
    """One statement to run. `about` says where it comes from, or what it is for."""

    sql: str
    about: str


@dataclass(frozen=True)
class Plan:
    """A kind of install may add statements: `first` and `last` around all the others, and
    `new_tables` after the migrations of a first install."""

    schema: str = DEFAULT_SCHEMA
    language: str = "english"
    release: Release = field(default_factory=current_release)
    first: tuple[str, ...] = ()
    new_tables: tuple[str, ...] = ()
    last: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_schema_name(self.schema)

    def step(self, sql: str, about: str) -> Step:
        """A step from SQL that names the default schema."""
        return Step(rename(sql, self.schema), about)

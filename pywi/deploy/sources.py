"""Reads SQL files as parsed statements."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pglast.parser import ParseError, parse_sql_json, split

from pywi import PywiError

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the SQL inside the package; a checkout keeps it alongside.
SQL_ROOT = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


@dataclass(frozen=True)
class Statement:
    text: str
    origin: str
    kind: str
    node: dict[str, Any]

    @classmethod
    def parse(cls, text: str, origin: str) -> "Statement":
        [(kind, node)] = json.loads(parse_sql_json(text))["stmts"][0]["stmt"].items()
        return cls(text, origin, kind, node)

    def find(self, key: str) -> Iterator[Any]:
        """Every value under that key, at any depth of the parse tree."""
        pending: list[Any] = [self.node]
        while pending:
            node = pending.pop()
            if isinstance(node, dict):
                if key in node:
                    yield node[key]
                pending += node.values()
            elif isinstance(node, list):
                pending += node

    def fault(self, problem: str) -> PywiError:
        return PywiError(f"{self.origin}: {problem}")


def read_file(path: Path, root: Path) -> list[Statement]:
    text = path.read_text(encoding="utf-8")

    def origin(offset: int) -> str:
        line = text.count("\n", 0, offset) + 1
        return f"sql/{path.relative_to(root).as_posix()}:{line}"

    try:
        spans = split(text, only_slices=True)
    except ParseError as error:
        message, offset = error.args
        raise PywiError(f"{origin(offset or 0)}: {message}") from None
    return [Statement.parse(text[span], origin(span.start)) for span in spans]


def read_folders(root: Path, *folders: str) -> list[Statement]:
    paths = [path for folder in folders for path in sorted((root / folder).rglob("*.sql"))]
    return [statement for path in paths for statement in read_file(path, root)]


def strings(nodes: Iterable[dict[str, Any]]) -> list[str]:
    """The parts of a dotted name in a parse tree."""
    return [node["String"]["sval"] for node in nodes]


def checksum(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()

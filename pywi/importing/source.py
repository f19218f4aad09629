"""What every reader shares: its options, its limits, and a tally of what it leaves out."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

from pywi import PywiError

Record = dict[str, Any]

MAX_RECORD_BYTES = 16 * 2**20
# An exported item holds all its notes. PostgreSQL's jsonb ends at 256 MiB.
MAX_EXPORTED_BYTES = 200 * 2**20
_MAX_EXAMPLES = 5


class Verbatim(Record):
    """A record with the JSON that it was read from, whose numbers a float would round."""

    def __init__(self, record: Record, at: str, text: str) -> None:
        super().__init__(record, at=at)
        self.text = f'{text.rstrip().removesuffix("}")}, "at": "{at}"}}'


class BadFile(PywiError):
    """The file cannot be read as it stands. The message says where, and what would settle it."""


def too_large(where: str, limit: int = MAX_RECORD_BYTES) -> BadFile:
    return BadFile(f"{where} is larger than the limit of {limit >> 20} MiB a record")


@dataclass(frozen=True)
class Options:
    format: str | None = None
    encoding: str = "utf-8"
    timezone: tzinfo = UTC
    date_order: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)


class Source:
    """One file being read. A reader yields its records and notes here what they cannot hold."""

    def __init__(self, path: Path, options: Options) -> None:
        self.path = path
        self.options = options
        self.notices: dict[str, Record] = {}
        self._token: Callable[[Hashable], list[None]] = lru_cache(maxsize=20_000)(lambda _: [None])

    def note(self, what: str, where: str, count: int = 1) -> None:
        if count:
            notice = self.notices.setdefault(what, {"what": what, "count": 0, "examples": []})
            notice["count"] += count
            if len(notice["examples"]) < _MAX_EXAMPLES and where not in notice["examples"]:
                notice["examples"].append(where)

    def omit(self, what: str, where: str, count: int = 1) -> None:
        self.note(f"not carried over: {what}", where, count)

    def is_new(self, *definition: Hashable) -> bool:
        """Whether a definition is worth sending. Memory is bounded, so a few are sent twice."""
        token = self._token(definition)
        return bool(token) and token.pop() is None

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        encoding = self.options.encoding
        try:
            with self.path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding) as file:
                yield file
        except UnicodeError as error:
            raise self.wrong_encoding() from error

    def wrong_encoding(self) -> BadFile:
        return BadFile(
            f"the file is not {self.options.encoding} text; name its encoding with --encoding, "
            "such as cp1252, utf-16 or cp949"
        )


@contextmanager
def shaped(where: str, system: str) -> Iterator[None]:
    """Names the record when a JSON value is not of the kind that its tracker writes there."""
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise BadFile(f"{where} is not shaped as {system} writes it: {problem}") from error

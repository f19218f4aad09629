"""Rows to records: what all CSV formats share. A subclass says how its tracker differs."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, TypeVar

from pywi.importing import cells, headers
from pywi.importing.custom_columns import CustomColumns
from pywi.importing.headers import Column
from pywi.importing.source import BadFile, Record, Source
from pywi.importing.table import Table
from pywi.importing.times import AmbiguousDate, Times

T = TypeVar("T")

KEY = re.compile(r"([A-Za-z][A-Za-z0-9_]*)-([0-9]{1,15})")
_NUMBER = re.compile(r"#?0*([1-9][0-9]{0,14})(\.0+)?")
_MOMENTS = ("created_at", "updated_at", "closed_at")
_DAYS = ("start_date", "due_date")
# An item has one of each. The custom fields that keep those before its last.
_EARLIER = {"milestone": "Earlier milestones", "iteration": "Earlier iterations"}
_ADD_UP = ("custom", "ignore", "labels", "comment", "confidential")
_SINGLE = {
    *("title", "description", "type", "state", "status", "weight", "health_status", "parent"),
    *("time_estimate", "time_spent", *_MOMENTS, *_DAYS),
}
_CUSTOM = ("custom", "choices", "priority", "resolution")


class Sheet:
    """Reads any CSV file with a title column. Columns of no known meaning become custom fields."""

    words: ClassVar[Mapping[str, str]] = headers.PLAIN
    separators: ClassVar[re.Pattern[str]] = re.compile(r"[,;\n]")

    def __init__(self, source: Source, table: Table) -> None:
        self.source = source
        self.table = table
        self.columns: dict[str, list[Column]] = defaultdict(list)
        mapped = headers.mapping(source.options.columns)
        for column in headers.columns(table.header, self.words, mapped):
            meaning = self.meaning(column)
            self.columns[meaning].append(column)
        self.columns = dict(self.columns)
        self.times = Times(source.options, self.all_dates)
        self.custom = CustomColumns(
            [column for meaning in _CUSTOM for column in self.columns.get(meaning, ())], self.times
        )
        self.repeated = sorted(m for m in _SINGLE if len(self.columns.get(m, ())) > 1)
        self.row: list[str] = []
        self.where = ""
        self.extra: Record = {}
        self.definitions: list[Record] = []

    def meaning(self, column: Column) -> str:
        """Of two columns for one field, such as Notes and Description, the one with the field's
        own name is taken, or else the first. The other is custom."""
        rivals = self.columns.get(column.meaning)
        if not rivals or column.meaning in _ADD_UP:
            return column.meaning or ("custom" if column.header else "")
        if headers.fold(rivals[0].header) == headers.fold(column.header):
            return column.meaning
        if headers.fold(column.header) != headers.fold(column.meaning):
            return "custom"
        self.columns["custom"] += self.columns.pop(column.meaning)
        return column.meaning

    def records(self) -> Iterator[Record]:
        yield from self.custom.definitions(self.table)
        for line, row in self.table.rows():
            self.row, self.where, self.extra = row, f"line {line}", {}
            item = self.identity()
            item |= {"kind": "item", "at": self.where}
            item |= self.text() | self.dates() | self.state() | self.people() | self.planning()
            item |= self.relations() | self.activity()
            if custom := self.custom.values(self.row, self.unescaped) | self.extra:
                item["custom"] = custom
            self.count_the_rest()
            yield from self.definitions
            self.definitions.clear()
            yield item

    def all_dates(self) -> Iterator[str]:
        meanings = (*_MOMENTS, *_DAYS, "custom", "comment")
        indexes = [c.index for meaning in meanings for c in self.columns.get(meaning, ())]
        return (row[index].strip() for _, row in self.table.rows() for index in indexes)

    def cells(self, meaning: str) -> list[str]:
        """The row's values in the columns of that meaning, without the empty ones."""
        row = self.row
        return [text for c in self.columns.get(meaning, ()) if (text := row[c.index].strip())]

    def cell(self, meaning: str) -> str | None:
        for column in self.columns.get(meaning, ()):
            if text := self.row[column.index].strip():
                return self.unescaped(text)
        return None

    def unescaped(self, text: str) -> str:
        return cells.unguarded(text)

    def listed(self, meaning: str) -> list[str]:
        texts = (self.unescaped(text) for text in self.cells(meaning))
        return [
            name for text in texts for part in self.separators.split(text) if (name := part.strip())
        ]

    def parsed(self, meaning: str, parse: Callable[[str], T], text: str | None = None) -> T | None:
        text = text or self.cell(meaning)
        try:
            return None if text is None else parse(text)
        except (ValueError, AmbiguousDate) as error:
            raise self.bad(meaning, str(error)) from error

    def bad(self, meaning: str, problem: str) -> BadFile:
        return BadFile(f'{self.where}, column "{self.columns[meaning][0].header}": {problem}')

    def present(self, parsers: Mapping[str, Callable[[str], Any]]) -> Record:
        """A column that the file lacks says nothing, whereas an empty cell clears its field."""
        return {m: self.parsed(m, parse) for m, parse in parsers.items() if m in self.columns}

    def define(self, kind: str, key: str, **fields: Any) -> None:
        if self.source.is_new(kind, key):
            self.definitions.append({"kind": kind, "at": self.where, "key": key} | fields)

    def identity(self) -> Record:
        item: Record = {"project": self.cell("project") or ""}
        if not (key := self.cell("key")):
            if "key" in self.columns:
                self.source.note("rows without a key became items too", self.where)
            # The engine tells rows with the same title apart by their order.
            title = " ".join((self.cell("title") or "").split())
            digest = hashlib.sha256(title.encode(errors="replace")).hexdigest()[:32]
            return item | {"key": digest, "keyless": True}
        self.where += f" ({key[:80]})"
        item |= self.reference(key, item["project"])
        if found := KEY.fullmatch(key):
            return item | {"number": int(found[2]) or None, "alias": item["key"]}
        if found := _NUMBER.fullmatch(key):
            return item | {"number": int(found[1])}
        if re.search(r"#\d{1,15}$", key):
            return item | {"number": int(item["key"]) or None}
        self.extra[self.columns["key"][0].header] = key
        return item

    def reference(self, key: str, project: str) -> Record:
        if found := KEY.fullmatch(key):
            return {"project": project or found[1].upper(), "key": key.upper()}
        if found := _NUMBER.fullmatch(key):
            return {"project": project, "key": found[1]}
        path, _, number = key.rpartition("#")
        if path and number.isdecimal():
            return {"project": path, "key": number}
        return {"project": project, "key": key}

    def text(self) -> Record:
        if not (title := self.cell("title")):
            raise self.bad("title", "the title is empty")
        item = {"title": title} | self.present({"description": str})
        if kind := self.cell("type"):
            item["type"] = kind
        if "confidential" in self.columns:
            item["confidential"] = self.is_confidential()
        return item

    def is_confidential(self) -> bool:
        texts = self.cells("confidential")
        return any(self.parsed("confidential", cells.boolean, text) for text in texts)

    def dates(self) -> Record:
        return self.present(
            dict.fromkeys(_MOMENTS, self.times.moment) | dict.fromkeys(_DAYS, self.times.day)
        )

    def state(self) -> Record:
        state, status = self.cell("state"), self.cell("status")
        if state and headers.fold(state) not in ("open", "opened", "closed"):
            status = status or state
        category = cells.category(self.cell("status_category") or "") or cells.category(
            status or ""
        )
        if decisive := cells.category(state or "") or category:
            closed = decisive in ("done", "canceled")
        elif self.columns.keys() & {"state", "status", "closed_at", "resolution"}:
            closed = self.is_resolved()
        else:
            return {}
        item: Record = {"state": "closed" if closed else "opened"}
        return item | {"status": status, "status_category": category} if status else item

    def is_resolved(self) -> bool:
        resolution = headers.fold(self.cell("resolution") or "")
        return bool(self.cell("closed_at")) or resolution not in ("", "unresolved")

    def users(self, meaning: str) -> list[str]:
        names = self.listed(meaning) if meaning != "author" else self.cells(meaning)
        for name in names:
            self.define("user", cells.person(name), username=name)
        return [cells.person(name) for name in names]

    def people(self) -> Record:
        item: Record = {}
        for meaning in ("author", "assignees", "subscribers"):
            if meaning in self.columns or f"{meaning}_id" in self.columns:
                users = self.users(meaning)
                item[meaning] = next(iter(users), None) if meaning == "author" else users
        return item

    def planning(self) -> Record:
        item = self.present(
            {
                "weight": lambda text: cells.json_number(cells.number(text)),
                "time_estimate": lambda text: cells.seconds(text) or None,
                "health_status": lambda text: "_".join(text.lower().split()),
            }
        )
        if "labels" in self.columns:
            item["labels"] = self.listed("labels")
        for meaning in self.columns.keys() & _EARLIER.keys():
            *earlier, last = map(self.unescaped, self.cells(meaning) or [""])
            item[meaning] = last or None
            if earlier:
                self.extra[_EARLIER[meaning]] = ", ".join(earlier)
        return item

    def relations(self) -> Record:
        if key := self.cell("parent"):
            return {"parent": self.reference(key, self.cell("project") or "")}
        if parent_id := self.cell("parent_id"):
            return {"parent": {"id": cells.identifier(parent_id)}}
        return {"parent": None} if self.columns.keys() & {"parent", "parent_id"} else {}

    def activity(self) -> Record:
        item: Record = {}
        if "id" in self.columns:
            item["id"] = self.parsed("id", cells.identifier)
        if "comment" in self.columns:
            item["notes"] = [note for text in self.cells("comment") if (note := self.note(text))]
        if spent := self.parsed("time_spent", cells.seconds):
            item["time_spent"] = spent
        return item

    def note(self, text: str) -> Record | None:
        return {"body": text}

    def count_the_rest(self) -> None:
        for meaning in self.repeated:
            others = len(set(self.cells(meaning))) - 1
            self.source.omit(f"further columns of {meaning}", self.where, max(others, 0))
        for column in self.columns.get("", ()):
            if self.row[column.index].strip() not in ("", "0", "No"):
                name = (
                    f'the column "{column.header}"' if column.header else "a column with no header"
                )
                self.source.omit(name, self.where)

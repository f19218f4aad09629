"""Columns that become custom fields, each of the narrowest kind that fits all of its values."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pywi.importing import cells
from pywi.importing.headers import Column, fold
from pywi.importing.source import BadFile, Record
from pywi.importing.table import Table
from pywi.importing.times import AmbiguousDate, Times

# A leading zero or a 16th digit marks a code, which a number would not give back as written.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{1,6}|,\d{1,2})?|-?\d([.,]\d+)?E[+-]\d\d")
_WITH_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}((,\d{3}){1,3}\.|([.\s]\d{3}){1,3},)\d{1,2}")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_EMPTY = ("", "{}")
_MAX_OPTIONS = 200
_ANY_KIND = ["number", "date", "boolean", "multi_select", "text"]
_KINDS = {
    "choices": ["multi_select", "text"],
    "priority": ["select", "text"],
    "resolution": ["select", "text"],
}


@dataclass
class _Field:
    name: str
    columns: list[Column]
    kinds: list[str]
    options: set[str] = field(default_factory=set)
    decimal_marks: set[str] = field(default_factory=set)
    has_fractions: bool = False
    used: bool = False
    several: bool = False

    def texts(self, row: list[str]) -> list[str]:
        texts = (row[column.index].strip() for column in self.columns)
        return [text for text in texts if text not in _EMPTY]


class CustomColumns:
    def __init__(self, columns: list[Column], times: Times) -> None:
        self._times = times
        self._ambiguous: dict[str, BadFile] = {}
        by_name: dict[str, _Field] = {}
        for column in columns:
            kinds = _KINDS.get(column.meaning, _ANY_KIND)
            name = column.meaning.title() if "select" in kinds else column.name
            by_name.setdefault(fold(name) or name, _Field(name, [], kinds)).columns.append(column)
        self.fields = list(by_name.values())

    def definitions(self, table: Table) -> Iterator[Record]:
        """Reads the whole table to settle each field's kind."""
        for line, row in table.rows() if self.fields else ():
            for custom in self.fields:
                if texts := custom.texts(row):
                    self._narrow(custom, texts, line)
        for custom in self.fields:
            # That the file has the column tells a rerun that its values were cleared.
            if not custom.used:
                yield {"kind": "field", "at": "the header", "key": custom.name[:255]}
        self.fields = [part for custom in self.fields if custom.used for part in _settled(custom)]
        for custom in self.fields:
            if custom.kinds[0] == "date" and custom.name in self._ambiguous:
                raise self._ambiguous[custom.name]
            where = f'column "{custom.columns[0].header}"'
            yield {"kind": "field", "at": where, "key": custom.name, "type": custom.kinds[0]}

    def _narrow(self, custom: _Field, texts: list[str], line: int) -> None:
        custom.used = True
        custom.several |= len(texts) > 1
        if len(custom.kinds) > 1:
            for text in texts:
                if text not in custom.options:
                    custom.kinds = [k for k in custom.kinds if self._fits(custom, k, text, line)]
                    if len(custom.options) <= _MAX_OPTIONS:
                        custom.options.add(text[:256])

    def _fits(self, custom: _Field, kind: str, text: str, line: int) -> bool:
        if kind == "number":
            # Beside a decimal comma, 1.250 may well be a thousand and more.
            custom.decimal_marks.update(re.findall(r"[.,](?=\d+$)", text))
            custom.has_fractions |= "." in text and not _MAYBE_THOUSANDS.fullmatch(text)
            fits = _NUMBER.fullmatch(text) or _WITH_THOUSANDS.fullmatch(text)
            return bool(fits) and len(custom.decimal_marks) < 2
        if kind == "boolean":
            return text.lower() in ("yes", "no", "true", "false")
        if kind != "date":
            return kind == "text" or (
                len(custom.options) < _MAX_OPTIONS and len(text) < 256 and text.isprintable()
            )
        try:
            # A date field would lose the time of day. 1.2.10 is more likely a version.
            return not re.fullmatch(r"\d\.\d+\.\d\d?", text) and "T00:00:00" in str(
                self._times.moment(text)
            )
        except AmbiguousDate as error:
            where = f'line {line}, column "{custom.columns[0].header}"'
            self._ambiguous.setdefault(custom.name, BadFile(f"{where}: {error}"))
            return True
        except ValueError:
            return False

    def values(self, row: list[str], unescaped: Callable[[str], str]) -> Record:
        values: Record = {}
        for custom in self.fields:
            if texts := list(map(unescaped, custom.texts(row))):
                values[custom.name] = self._value(custom.kinds[0], texts)
        return values

    def _value(self, kind: str, texts: list[str]) -> Any:
        match kind:
            case "number":
                return cells.json_number(cells.number(texts[0]))
            case "date":
                return self._times.day(texts[0])
            case "boolean":
                return cells.boolean(texts[0])
            case "multi_select":
                return list(dict.fromkeys(texts))
        return ", ".join(texts)


def _settled(custom: _Field) -> list[_Field]:
    """Jira repeats a header for a list of choices, and also for two fields of the same name."""
    # Where every point has three digits after it, it may as well mark thousands.
    if custom.kinds[0] == "number" and custom.decimal_marks == {"."} and not custom.has_fractions:
        custom.kinds = custom.kinds[1:]
    kind = custom.kinds[0]
    if kind == "multi_select" and not custom.several and custom.columns[0].meaning != "choices":
        custom.kinds = ["text"]
    if not custom.several or kind in ("multi_select", "text"):
        return [custom]
    return [
        _Field(f"{custom.name} ({place})" if place > 1 else custom.name, [column], custom.kinds)
        for place, column in enumerate(custom.columns, 1)
    ]

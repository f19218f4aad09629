"""JSON read one record at a time."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import IO, Any, TextIO

import ijson

from pywi.importing.source import MAX_RECORD_BYTES, BadFile, Record, too_large

_MAX_DEPTH = 100
_MAX_LISTS = 100
_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+("|\Z)', re.DOTALL)
_BRACKET = re.compile(r"[][{}]")
_ESCAPE = re.compile(r"(?i)\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))")
_LONGEST_ESCAPE = len(r"\ud83d\ude00")


class _Metered:
    """Bytes for the parser, which would otherwise build a record of any size and depth."""

    def __init__(self, file: TextIO) -> None:
        self.file = file
        self.records = 0
        self.pending = 0
        self._depth = 0
        self._in_string = False
        self._outermost = ""

    def read(self, size: int) -> bytes:
        # No chunk ends inside an escape.
        parts = [self._take(size, size)]
        while "\\" in parts[-1][-_LONGEST_ESCAPE:]:
            parts.append(self._take(4 * _LONGEST_ESCAPE, size))
        text = "".join(parts)
        self._check_depth(text)
        # The parser fails on half a surrogate pair. As a NUL, it is removed and reported later.
        return _ESCAPE.sub(lambda found: r"\u0000" if found[1] else found[0], text).encode()

    def _take(self, size: int, read_ahead: int) -> str:
        text = self.file.read(size)
        self.pending += len(text)
        if self.pending > MAX_RECORD_BYTES + 2 * read_ahead and text:
            raise too_large(f"record {self.records + 1}")
        return text

    def _check_depth(self, text: str) -> None:
        """The parser's memory grows with the square of the depth."""
        pieces = _STRING.split('"' * self._in_string + text)
        self._in_string = len(pieces) > 1 and not pieces[-2]
        for bracket in _BRACKET.findall("".join(pieces)):
            if self._depth == 0:
                self._check_page(bracket)
            self._depth += 1 if bracket in "[{" else -1
            if self._depth > _MAX_DEPTH:
                raise BadFile(f"the JSON is nested deeper than the limit of {_MAX_DEPTH}")

    def _check_page(self, bracket: str) -> None:
        """A download that met a rate limit has the API's error object in place of a page."""
        self._outermost = self._outermost or bracket
        if {bracket, self._outermost} == {"[", "{"}:
            raise BadFile(
                "the file mixes JSON arrays and objects, as when a page is an API's error message; "
                "download it again"
            )

    def invalid(self, error: Exception) -> BadFile:
        detail = error.args[0]
        text = detail.decode(errors="replace") if isinstance(detail, bytes) else str(detail)
        return BadFile(f"record {self.records + 1} is not valid JSON: {text.splitlines()[0]}")


def values_at(file: TextIO, prefix: str, alone: bool = True) -> Iterator[Any]:
    """The values at an ijson prefix, in each of the documents that follow one another in a file.

    Unless they are `alone` there, what lies between two of them may be much larger than a record.
    """
    metered = _Metered(file)
    options = {"multiple_values": True, "use_float": True, "buf_size": 2**18}

    def events() -> Iterator[tuple[str, str, Any]]:
        for event in ijson.parse(metered, **options):
            if not event[0].startswith(prefix):
                metered.pending = 0
            yield event

    try:
        values = ijson.items(metered, prefix, **options) if alone else ijson.items(events(), prefix)
        for value in values:
            metered.records += 1
            metered.pending = 0
            yield value
    except ijson.JSONError as error:
        raise metered.invalid(error) from error


def keys_by_prefix(file: TextIO, events: int = 20_000) -> dict[str, set[str]]:
    """The keys of the objects near the start of a file, by their ijson prefix."""
    metered = _Metered(file)
    keys: dict[str, set[str]] = {}
    try:
        parser = ijson.parse(metered, multiple_values=True, use_float=True, buf_size=2**18)
        for prefix, event, value in parser:
            if event == "map_key":
                keys.setdefault(prefix, set()).add(value)
            elif event == "start_array":
                keys.setdefault(prefix, set())
            if (events := events - 1) < 0 and any("title" in found for found in keys.values()):
                break
            if events < -1_000_000:
                break
            metered.pending = 0
    except ijson.JSONError as error:
        # The reader meets the same fault, and knows which record it is in.
        if not any("title" in found for found in keys.values()):
            raise metered.invalid(error) from error
    return keys


def lists_like(file: TextIO, prefix: str) -> Counter[str]:
    """The prefixes as deep as this one that have objects with a title, and how many.

    Each of those objects is held to the limit of a record.
    """
    metered = _Metered(file)
    found: Counter[str] = Counter()
    try:
        parser = ijson.parse(metered, multiple_values=True, use_float=True, buf_size=2**18)
        for here, event, value in parser:
            depth = here.count(".") - prefix.count(".")
            if depth < 0 or (depth == 0 and event != "map_key"):
                metered.pending = 0
            elif depth == 0 and value.lower() == "title":
                if here.endswith((".item", ".node")):
                    found[here] += 1
                    metered.records += 1
                if len(found) > _MAX_LISTS:
                    raise BadFile(f"the JSON holds more than the limit of {_MAX_LISTS} lists")
    except ijson.JSONError as error:
        raise metered.invalid(error) from error
    return found


def json_lines(
    file: IO[Any], name: str = "line", limit: int = MAX_RECORD_BYTES
) -> Iterator[tuple[str, Record, Any]]:
    """Each line's place, object and text. Blank lines and `null` are skipped."""
    for number in count(1):
        where = f"{name} {number}"
        line = file.readline(limit + 1)
        if not line:
            return
        if len(line) > limit:
            raise too_large(where, limit)
        try:
            value = json.loads(line) if line.strip() else None
        except (ValueError, RecursionError) as error:
            raise BadFile(f"{where} is not valid JSON: {getattr(error, 'msg', error)}") from error
        if isinstance(value, dict):
            yield where, value, line
        elif value is not None:
            raise BadFile(f"{where} is not a JSON object")

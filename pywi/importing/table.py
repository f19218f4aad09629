"""A CSV file as a header and rows, whatever its delimiter and whatever stands above the header."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TextIO

from pywi.importing.source import MAX_RECORD_BYTES, BadFile, Source, too_large

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 30
_HEADER_WITHIN_CHARACTERS = 2**20


@dataclass(frozen=True)
class Table:
    source: Source
    delimiter: str
    header: list[str]
    header_line: int

    @classmethod
    def find(cls, source: Source, score: Callable[[list[str]], int]) -> "Table":
        """The header is the early row that scores best; a score of 0 means "not a header"."""
        with source.text() as file:
            start = file.read(_HEADER_WITHIN_CHARACTERS)
        if start[:200].count("\0") > 10:
            raise source.wrong_encoding()
        csv.field_size_limit(MAX_RECORD_BYTES)
        best, best_score = None, 0
        skipped: list[int] = []
        for delimiter in _DELIMITERS:
            reader = csv.reader(io.StringIO(start), delimiter=delimiter, skipinitialspace=True)
            above: list[int] = []
            for row in islice(filter(any, reader), _HEADER_WITHIN_ROWS):
                if (row_score := score(row)) > best_score:
                    best, best_score = cls(source, delimiter, row, reader.line_num), row_score
                    skipped = list(above)
                if sum(map(bool, row)) > 1:
                    above.append(reader.line_num)
        if best is None:
            first = start.strip().partition("\n")[0][:80]
            raise BadFile(
                f'found no title column in a file that begins "{first}"; '
                'name it with --map "HEADER=title"'
            )
        # One cell alone is a caption, whereas more may be data.
        for line in skipped:
            source.omit(f"rows above the header in line {best.header_line}", f"line {line}")
        return best

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that holds anything, as wide as the header, with the line that it starts on."""
        width = len(self.header)
        with self.source.text() as file:
            for _ in range(self.header_line):
                file.readline()
            lines = _Lines(file, self.header_line)
            # Unless strict, a stray quote silently joins all rows up to the next quote.
            reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            try:
                for row in reader:
                    if len(row) > width and any(cell.strip() for cell in row[width:]):
                        raise BadFile(
                            f"line {lines.first} has {len(row)} cells and the header has {width}; "
                            f"put quotes around a cell that holds {self.delimiter!r}"
                        )
                    # Exports that were joined end to end repeat the header.
                    if any(map(str.strip, row)) and not self._is_header(row):
                        yield lines.first, row + [""] * (width - len(row))
                    lines.start_row()
            except csv.Error as error:
                problem = "never closed" if lines.ended else f"its cell goes on ({error})"
                raise BadFile(
                    f"line {lines.first}: a quote is opened and {problem}; "
                    'put quotes around the whole cell, and write each one inside it as ""'
                ) from error

    def _is_header(self, row: list[str]) -> bool:
        return row[0].lstrip("\ufeff") == self.header[0] and row[1:] == self.header[1:]


class _Lines:
    """Feeds the CSV parser, which has a limit for a cell but none for a line or a row."""

    def __init__(self, file: TextIO, skipped: int) -> None:
        self._file = file
        self._read = skipped
        self.ended = False
        self.start_row()

    def start_row(self) -> None:
        self.first = self._read + 1
        self._left = MAX_RECORD_BYTES

    def __iter__(self) -> Iterator[str]:
        while line := self._file.readline(self._left + 1):
            self._read += 1
            self._left -= len(line)
            if self._left < 0:
                raise too_large(f"the row at line {self.first}")
            yield line
        self.ended = True

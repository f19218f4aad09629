"""Tells the formats apart, and picks the reader."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pywi.importing import archives, github, gitlab_export, headers
from pywi.importing.gitlab_csv import GitLabSheet
from pywi.importing.jira import JiraSheet
from pywi.importing.json_files import json_lines
from pywi.importing.sheet import Sheet
from pywi.importing.source import MAX_EXPORTED_BYTES, BadFile, Record, Source, Verbatim
from pywi.importing.table import Table

_SHEETS = {"jira": JiraSheet, "gitlab-csv": GitLabSheet, "csv": Sheet}
_PROSE = r'([^\n"{\[]*\n)'
_FENCE = re.compile(_PROSE + r"{0,5}(```|~~~)\w*[ \t]*\n")
_JSON_BELOW_PROSE = re.compile(_PROSE + r'{1,5}[\[\s]*\{\s*"')
FORMATS = ("github", "gitlab-export", "pywi", *_SHEETS)


@dataclass(frozen=True)
class Reading:
    format: str
    records: Iterator[Record]

    @property
    def system(self) -> str:
        """The tracker. Its formats share their items, so one can update what another imported."""
        return self.format.partition("-")[0]


def read(source: Source) -> Reading:
    name = source.options.format or _container(source)
    if name is None or name in _SHEETS:
        return _read_sheet(source, name)
    if source.options.columns:
        raise BadFile(f"--map is for CSV files, and this one is {name}")
    reader = {"github": github.read, "gitlab-export": gitlab_export.read, "pywi": _read_export}
    return Reading(name, reader[name](source))


def _container(source: Source) -> str | None:
    """The format, unless it is one of the CSV ones."""
    if source.path.is_dir() or archives.is_archive(source.path):
        return "gitlab-export"
    with source.path.open("rb") as raw:
        magic = raw.read(4)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise BadFile("the file is a workbook or a zip archive; save or unpack it as CSV")
    with source.text() as file:
        start = file.read(2**16).lstrip()
    if not start:
        raise BadFile("the file is empty")
    if _FENCE.match(start):
        raise BadFile(
            "the data is inside a Markdown fence; remove the ``` lines and all outside them"
        )
    if _JSON_BELOW_PROSE.match(start):
        raise BadFile("the file has a comment or other text above its JSON; remove that")
    if not re.match(r'[\[\s]*(\{\s*["}]|\]|$)|\[\s*[\d"][^\]]*\]\s*$', start):
        return None
    first_line = start.partition("\n")[0]
    if re.search(r'"kind"\s*:\s*"export"', first_line) and start[0] == "{":
        return "pywi"
    return "gitlab-export" if re.search(r'"iid"\s*:', first_line) and start[0] == "{" else "github"


def _read_export(source: Source) -> Iterator[Record]:
    """`pywi export` writes the engine's own records, and ends with a mark that it is complete."""
    ended = False
    with source.text() as file:
        for where, record, line in json_lines(file, limit=MAX_EXPORTED_BYTES):
            ended = record.get("kind") == "end"
            yield Verbatim(record, where, line) if record else {"at": where}
    if not ended:
        raise BadFile('the export is cut short: its last record is not of the kind "end"')


def _read_sheet(source: Source, name: str | None) -> Reading:
    mapped = headers.mapping(source.options.columns)

    def meanings(row: list[str], candidate: str) -> set[str]:
        return {column.meaning for column in headers.columns(row, _SHEETS[candidate].words, mapped)}

    def recognised(row: list[str]) -> str:
        folded = set(map(headers.fold, row))
        # A bare "Key" beside "Summary" could be anyone's.
        marks = {headers.JIRA.get(header) for header in folded - {"key"}} & {"key", "id", "type"}
        if marks and {"title", "key"} <= meanings(row, "jira"):
            return "jira"
        is_gitlab = folded & {"authorusername", "createdatutc"}
        return "gitlab-csv" if is_gitlab and "key" in meanings(row, "gitlab-csv") else "csv"

    def score(row: list[str]) -> int:
        # A line of JSON or prose, such as `"title": ""`, is not the header of a table.
        alone = len(list(filter(None, row))) == 1
        if alone and not mapped and not "".join(row).replace(" ", "").isalpha():
            return 0
        found = meanings(row, name or recognised(row))
        return len(found - {""}) + (not alone) if "title" in found else 0

    table = Table.find(source, score)
    for header in mapped.keys() - {headers.fold(text) or text.strip() for text in table.header}:
        raise BadFile(f'--map names the column "{header}", which the file does not have')
    name = name or recognised(table.header)
    return Reading(name, _SHEETS[name](source, table).records())

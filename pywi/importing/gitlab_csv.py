"""GitLab's CSV export of issues or work items."""

import re
from dataclasses import replace
from datetime import UTC
from itertools import zip_longest
from typing import ClassVar

from pywi.importing import headers
from pywi.importing.headers import Column
from pywi.importing.sheet import Sheet
from pywi.importing.source import Record, Source
from pywi.importing.table import Table
from pywi.importing.times import Times

_URL = re.compile(r"//[^/]+/(?:groups/)?(.+?)(?:/-)?/(?:issues|work_items|epics)/(?:incident/)?\d+")


class GitLabSheet(Sheet):
    words: ClassVar = headers.GITLAB
    separators: ClassVar = re.compile(",")

    def __init__(self, source: Source, table: Table) -> None:
        super().__init__(source, table)
        if any("utc" in header.lower() for header in table.header):
            self.times = Times(replace(source.options, timezone=UTC), self.all_dates)

    def meaning(self, column: Column) -> str:
        return column.meaning

    def identity(self) -> Record:
        if "key" in self.columns and not self.cell("key"):
            raise self.bad("key", "the issue's number is missing")
        url = _URL.search(self.cell("url") or "")
        return super().identity() | {"project": url[1] if url else ""}

    def text(self) -> Record:
        item = super().text()
        if item.get("type", "").lower() in ("test case", "key result"):
            item["type"] = item["type"].replace(" ", "_")
        return item

    def users(self, meaning: str) -> list[str]:
        usernames = self.listed(f"{meaning}_id")
        if not usernames:
            return super().users(meaning)
        names = self.cells(meaning) if len(usernames) == 1 else self.listed(meaning)
        # A name can hold a comma itself, and then the two lists do not line up.
        for username, name in zip_longest(usernames, names if len(names) == len(usernames) else ()):
            self.define("user", username.casefold(), username=username, name=name)
        return [username.casefold() for username in usernames]

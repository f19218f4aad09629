"""Jira's CSV export."""

import re
from typing import ClassVar

from pywi.importing import cells, headers
from pywi.importing.headers import Column
from pywi.importing.sheet import KEY, Sheet
from pywi.importing.source import Record

_BLOCKS = ("block", "bloque", "bloqu", "차단")
_NOBODY = ("unassigned", "sin asignar")


class JiraSheet(Sheet):
    words: ClassVar = headers.JIRA
    # A label holds no space, and each further value has a column of its own.
    separators: ClassVar = re.compile(r"\n")

    def meaning(self, column: Column) -> str:
        return column.meaning

    def unescaped(self, text: str) -> str:
        return text

    def identity(self) -> Record:
        key = self.cell("key")
        if "key" in self.columns and not KEY.fullmatch(key or ""):
            raise self.bad("key", f'"{(key or "")[:80]}" is not an issue key such as AB-12')
        item = super().identity()
        if name := self.cell("project_name"):
            about = self.cell("project_description")
            self.define("project", item["project"], name=name, description=about)
        if rank := self.cell("rank"):
            item["order"] = rank
        return item

    def is_confidential(self) -> bool:
        return bool(self.cell("confidential"))

    def users(self, meaning: str) -> list[str]:
        """Display names are not unique, so the account id is the key wherever the file has it."""
        names, ids = (
            [self.row[column.index].strip() for column in self.columns.get(kind, ())]
            for kind in (meaning, f"{meaning}_id")
        )
        keys = []
        for place in range(max(len(names), len(ids))):
            name = names[place] if place < len(names) else ""
            key = (ids[place] if place < len(ids) else "") or cells.person(name)
            if key and key not in _NOBODY:
                keys.append(key)
                if name:
                    self.define("user", key, username=name, name=name)
        return keys

    def people(self) -> Record:
        item = super().people()
        creators = self.users("creator")
        if creators and not item.get("author"):
            item["author"] = creators[0]
        elif creators and creators != [item["author"]]:
            self.source.omit("a creator other than the reporter", self.where)
        return item

    def relations(self) -> Record:
        item = super().relations()
        parent = item.get("parent") or {}
        if KEY.fullmatch(parent.get("id", "")):
            item["parent"] = self.reference(parent["id"], "")
        if self.columns.keys() & {"inward", "outward"}:
            item["links"] = [
                self._link(column, key)
                for direction in ("inward", "outward")
                for column in self.columns.get(direction, ())
                for key in self.row[column.index].replace(",", " ").split()
            ]
        return item

    def _link(self, column: Column, key: str) -> Record:
        link_type, name = "relates_to", column.name.casefold()
        if name.startswith(_BLOCKS):
            link_type = "blocks" if column.meaning == "outward" else "is_blocked_by"
        elif not name.startswith(("relat", "relac", "관련")):
            self.source.note(f'"{column.name}" links became relates_to', self.where)
        return {"type": link_type} | self.reference(key, "")

    def _stamp(self, meaning: str, date: str, author: str) -> Record:
        key = author if re.search(r"[0-9a-f]{12}", author) else cells.person(author)
        # Someone who only comments has no column of names, and --user must still find them.
        if key and self.source.is_new("commenter", key):
            self.definitions.append({"kind": "user", "at": self.where, "key": key})
        return {"created_at": self.parsed(meaning, self.times.moment, date), "author": key or None}

    def note(self, text: str) -> Record | None:
        parts = text.split(";", 2)
        if len(parts) < 3 or not re.fullmatch(r"\d.{5,30}\d:\d\d.{0,16}", parts[0]):
            return {"body": text}
        date, author, body = parts
        if not body.strip():
            self.source.omit("empty comments", self.where)
            return None
        # The date as written, so that another --timezone still finds the same comment.
        return self._stamp("comment", date, author) | {"key": f"{date};{author}", "body": body}

    def activity(self) -> Record:
        item = super().activity()
        if logs := self.cells("timelog"):
            item.pop("time_spent", None)
            item["timelogs"] = list(map(self._timelog, logs))
        return item

    def _timelog(self, text: str) -> Record:
        if len(parts := text.rsplit(";", 3)) < 4:
            raise self.bad("timelog", f'"{text[:80]}" is not comment;date;author;seconds')
        summary, date, author, seconds = parts
        stamp = self._stamp("timelog", date, author)
        return {
            "user": stamp["author"],
            "spent_at": stamp["created_at"],
            "seconds": self.parsed("timelog", cells.seconds, seconds),
            "summary": summary or None,
        }

    def count_the_rest(self) -> None:
        self.source.omit("attachments", self.where, len(self.cells("attachment")))
        super().count_the_rest()

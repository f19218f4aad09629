"""GitLab's export of a project or a group: a .tar.gz archive, or the folder that it unpacks to."""

import io
import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from pywi.importing import archives
from pywi.importing.json_files import json_lines, values_at
from pywi.importing.source import BadFile, Record, Source, shaped

_RELATION = re.compile(r"(?:^|/)tree/(?:project|groups/(\d+))/(\w+)\.ndjson$")
_SETTINGS = re.compile(r"(?:^|/)tree/(?:project|groups/(\d+))\.json$")
_SINGLE_FILE = re.compile(r"(?:\./)?project\.json")
_VISIBILITY = {20: "public", 10: "internal"}
_MEMBERS_ONLY = 10
_HEALTH = {1: "on_track", 2: "needs_attention", 3: "at_risk"}
_OMITTED = ("merge_requests", "snippets", "releases", "boards")
_OMITTED_OF_ISSUE = {
    "designs": "designs",
    "resource_label_events": "history events",
    "resource_milestone_events": "history events",
    "resource_state_events": "history events",
    "resource_iteration_events": "history events",
    "zoom_meetings": "meetings",
}


def read(source: Source) -> Iterator[Record]:
    export = _Export(source)
    found = False
    try:
        for name, file in _files(source.path):
            found = found or bool(_RELATION.search(name) or _SINGLE_FILE.fullmatch(name))
            yield from export.file(name, file)
    except (tarfile.TarError, EOFError, zlib.error, OSError, RecursionError) as error:
        problem = str(error).partition(":\n")[0]
        raise BadFile(f"the archive cannot be read as a .tar.gz: {problem}") from error
    if not found:
        raise BadFile("found no tree/project/issues.ndjson, so this is not a GitLab export")
    yield from export.projects.values()


def _wanted(name: str) -> bool:
    return bool(_RELATION.search(name) or _SETTINGS.search(name) or _SINGLE_FILE.fullmatch(name))


def _files(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if path.is_dir():
        top = path.resolve().parent if path.resolve().name == "tree" else path
        for inner in sorted([*top.glob("project.json"), *top.glob("tree/**/*json")]):
            name = inner.relative_to(top).as_posix()
            if _wanted(name) and not inner.is_symlink():
                with inner.open("rb") as file:
                    yield name, file
    elif not archives.is_archive(path):
        with path.open("rb") as file:
            yield "tree/project/issues.ndjson", file
    else:
        yield from archives.files(path, _wanted)


class _Export:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.projects: dict[str, Record] = {}
        self.project = ""
        self.where = ""
        self.definitions: list[Record] = []

    def file(self, name: str, file: IO[bytes]) -> Iterator[Record]:
        if found := _RELATION.search(name):
            self.project = found[1] or ""
            if found[2] in (*self.readers(), *_OMITTED):
                for where, value, _ in json_lines(file, f"{found[2]}.ndjson line"):
                    yield from self.record(found[2], where, value)
        elif found := _SETTINGS.search(name):
            self.project = found[1] or ""
            for value in values_at(io.TextIOWrapper(file, "utf-8"), ""):
                yield from self.record("settings", "project.json", value)
        else:
            yield from self.single_file(io.TextIOWrapper(file, "utf-8"))

    def single_file(self, text: io.TextIOWrapper) -> Iterator[Record]:
        """Before GitLab 13, every relation was in project.json."""
        self.settings({})
        for relation in ("project_members", "labels", "milestones", "issues"):
            text.seek(0)
            values = values_at(text, f"{relation}.item", alone=False)
            for number, value in enumerate(values, 1):
                yield from self.record(relation, f"{relation} record {number}", value)

    def readers(self) -> dict[str, Any]:
        return {
            "settings": self.settings,
            "project_feature": self.features,
            "project_members": self.member,
            "members": self.member,
            "user_contributions": self.account,
            "labels": self.label,
            "milestones": self.milestone,
            "issues": self.issue,
            "epics": self.epic,
        }

    def record(self, relation: str, where: str, value: Record) -> Iterator[Record]:
        self.where = where
        if relation in _OMITTED:
            self.source.omit(relation.replace("_", " "), where)
            return
        with shaped(where, "GitLab"):
            self.readers()[relation](value)
        yield from self.definitions
        self.definitions.clear()

    def _project(self) -> Record:
        record = {"kind": "project", "at": "project.json", "key": self.project}
        return self.projects.setdefault(self.project, record)

    def settings(self, settings: Record) -> None:
        self._project().update(
            name=settings.get("name"),
            description=settings.get("description") or None,
            visibility=_VISIBILITY.get(settings.get("visibility_level", 0), "private"),
        )

    def features(self, features: Record) -> None:
        if features.get("issues_access_level", 20) <= _MEMBERS_ONLY:
            self._project()["items_members_only"] = True

    def define(self, kind: str, key: str, **fields: Any) -> str:
        project = "" if kind == "user" else self.project
        if self.source.is_new(kind, project, key, "username" in fields):
            record = {"kind": kind, "at": self.where, "project": project, "key": key}
            self.definitions.append(record | fields)
        return key

    def account(self, user: Record) -> None:
        self.define(
            "user", self.user(user["id"]) or "", username=user["username"], name=user.get("name")
        )

    def member(self, member: Record) -> None:
        self.source.omit("members' roles", self.where)
        if member.get("user"):
            self.account(member["user"])

    def user(self, user_id: int | None, author: Record | None = None) -> str | None:
        if user_id is None:
            return None
        key = f"gitlab-user-{user_id}"
        return (
            self.define("user", key, name=author["name"]) if author and author.get("name") else key
        )

    def label(self, label: Record) -> str:
        color = label.get("color") or ""
        return self.define(
            "label",
            label["title"],
            color=color if color.startswith("#") else None,
            description=label.get("description") or None,
        )

    def milestone(self, timebox: Record, kind: str = "milestone") -> str:
        start, due = timebox.get("start_date"), timebox.get("due_date")
        return self.define(
            kind,
            timebox.get("title") or f"{start} to {due}",
            description=timebox.get("description") or None,
            start_date=start,
            due_date=due,
            state="closed" if timebox.get("state") == "closed" else "opened",
        )

    def issue(self, issue: Record) -> None:
        kind = issue.get("work_item_type") or {}
        self.item(issue, kind.get("base_type") or kind.get("name") or issue.get("issue_type"))
        if issue.get("epic_issue"):
            self.source.omit("membership of a group's epic", self.where)

    def epic(self, epic: Record) -> None:
        item = self.item(epic | {"due_date": epic.get("end_date")}, "epic")
        parent = epic.get("parent")
        if parent and parent.get("iid"):
            item["parent"] = {
                "project": str(parent.get("group_id", self.project)),
                "key": str(parent["iid"]),
            }
        elif epic.get("parent_id"):
            item["parent"] = {"id": str(epic["parent_id"])}

    def item(self, issue: Record, kind: str | None) -> Record:
        self.where += f" (#{issue['iid']})"
        item = {
            "kind": "item",
            "at": self.where,
            "project": self.project,
            "key": str(issue["iid"]),
            "id": str(issue["id"]) if kind == "epic" and "id" in issue else None,
            "number": issue["iid"],
            "type": kind or "issue",
            "description": issue.get("description") or None,
            "state": "closed"
            if issue.get("state", issue.get("state_id")) in ("closed", 2)
            else "opened",
            "confidential": bool(issue.get("confidential")),
            "author": self.user(issue.get("author_id")),
            "closed_by": self.user(issue.get("closed_by_id")),
            "last_edited_by": self.user(issue.get("last_edited_by_id")),
            "assignees": [self.user(a["user_id"]) for a in issue.get("issue_assignees") or ()],
            "labels": [
                self.label(link["label"])
                for link in issue.get("label_links") or ()
                if link.get("label")
            ],
            "health_status": _HEALTH.get(
                issue.get("health_status") or 0, issue.get("health_status")
            ),
            "time_estimate": issue.get("time_estimate") or None,
            "notes": list(self.notes(issue.get("notes") or [])),
            "reactions": self.reactions(issue),
            "timelogs": [
                self.timelog(log) for log in issue.get("timelogs") or () if log["time_spent"]
            ],
        }
        for name in ("title", "created_at", "updated_at", "closed_at", "last_edited_at", "weight"):
            item[name] = issue.get(name)
        for name in ("start_date", "due_date"):
            item[name] = issue.get(name) and issue[name][:10]
        for name in ("milestone", "iteration"):
            item[name] = self.milestone(issue[name], name) if issue.get(name) else None
        if issue.get("relative_position") is not None:
            item["order"] = f"{issue['relative_position'] + 2**31:012}"
        if issue.get("external_key"):
            item["alias"] = issue["external_key"]
        for key, what in _OMITTED_OF_ISSUE.items():
            self.source.omit(what, self.where, len(issue.get(key) or ()))
        self.source.omit("locks on discussions", self.where, bool(issue.get("discussion_locked")))
        self.source.omit(
            "uploaded files", self.where, (issue.get("description") or "").count("](/uploads/")
        )
        self.definitions.append(item)
        return item

    def notes(self, notes: list[Record]) -> Iterator[Record]:
        for note in sorted(notes, key=lambda note: note.get("created_at") or ""):
            if note.get("system"):
                self.source.omit("system notes", self.where)
            elif not (note.get("note") or "").strip():
                self.source.omit("empty comments", self.where)
            else:
                yield {
                    "author": self.user(note.get("author_id"), note.get("author")),
                    "body": note["note"],
                    "created_at": note.get("created_at"),
                    "internal": bool(note.get("internal") or note.get("confidential")),
                    "thread": note.get("discussion_id"),
                    "reactions": self.reactions(note),
                }

    def reactions(self, subject: Record) -> list[Record]:
        return [
            {"user": self.user(emoji["user_id"]), "emoji": emoji["name"]}
            for emoji in subject.get("award_emoji") or ()
        ]

    def timelog(self, log: Record) -> Record:
        return {
            "user": self.user(log.get("user_id")),
            "seconds": log["time_spent"],
            "spent_at": log.get("spent_at") or log.get("created_at"),
            "summary": log.get("summary") or None,
        }

"""GitHub issues, as the REST API, GraphQL and `gh issue list --json` write them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pywi.importing.cells import identifier
from pywi.importing.issue_lists import issues
from pywi.importing.source import BadFile, Record, Source, shaped
from pywi.importing.times import Times

_URL = re.compile(r"/([^/]+/[^/]+)/(issues|pulls?)/(\d+)$")
_STATES = {"open": "opened", "opened": "opened", "closed": "closed"}
_CANCELED = {"not_planned": "Won't do", "duplicate": "Duplicate"}
# Read below, or else only addresses, ids and summaries of what is read.
_KNOWN = {
    *("number", "title", "body", "state", "closed", "statereason", "user", "author", "labels"),
    *("assignee", "assignees", "milestone", "createdat", "updatedat", "closedat", "closedby"),
    *("comments", "type", "issuetype", "parent", "repository", "reactions", "reactiongroups"),
    *("id", "nodeid", "authorassociation", "score", "subissuessummary", "commentscount"),
    *("issuedependenciessummary", "performedviagithubapp", "activelockreason"),
    *("blockedby", "blocking", "subissues", "confidential"),
}


def read(source: Source) -> Iterator[Record]:
    times = Times(source.options)
    for number, value in enumerate(issues(source), 1):
        where = f"record {number}"
        if not isinstance(value, dict):
            raise BadFile(f"{where} is not a JSON object")
        with shaped(where, "GitHub"):
            records = list(_Issue(source, times, where, value).records())
        yield from records


@lru_cache(maxsize=1024)
def _plain(key: str) -> str:
    """created_at and createdAt are one key."""
    return key.replace("_", "").lower()


def _object(value: Record) -> Record:
    return {_plain(key): member for key, member in value.items()}


def _nodes(value: Any) -> list[Any]:
    """A list, also where GraphQL wraps it."""
    if isinstance(value, dict):
        return value.get("nodes") or [edge["node"] for edge in value.get("edges", ())]
    if isinstance(value, str):
        return [name for name in map(str.strip, value.split(",")) if name]
    return list(value or ())


class _Issue:
    def __init__(self, source: Source, times: Times, where: str, issue: Record) -> None:
        self.source = source
        self.times = times
        self.raw = issue
        self.issue = _object(issue)
        self.url = _URL.search(self.issue.get("htmlurl") or self.issue.get("url") or "")
        number = self.issue.get("number") or (self.url and self.url[3])
        self.number = number and identifier(str(number))
        self.where = f"{where} (#{self.number})" if self.number else where
        self.project = self._project()
        self.definitions: list[Record] = []

    def records(self) -> Iterator[Record]:
        issue = self.issue
        if "iid" in issue and "number" not in issue:
            raise BadFile(
                f"{self.where} is GitLab's, whose API's JSON is not read; "
                "import its CSV of issues or its project export"
            )
        if issue.get("pullrequest") is not None or (self.url and self.url[2] != "issues"):
            self.source.omit("pull requests", self.where)
            return
        item: Record = {"kind": "item", "at": self.where, "project": self.project}
        item |= self._identity() | self._state() | self._people() | self._planning()
        item |= self._relations()
        if "body" in issue:
            item["description"] = issue["body"] or None
        if issue.get("confidential") is not None:
            item["confidential"] = issue["confidential"]
        if isinstance(issue.get("comments"), list | dict):
            item["notes"] = list(filter(None, map(self._note, _nodes(issue["comments"]))))
        self._count_the_rest()
        yield from self.definitions
        yield item

    def _project(self) -> str:
        repository = _object(self.issue.get("repository") or {}) if self._has_repository() else {}
        name = repository.get("fullname") or repository.get("namewithowner")
        if not name and self.issue.get("repositoryurl"):
            name = "/".join(self.issue["repositoryurl"].split("/")[-2:])
        return str(name or (self.url[1] if self.url else ""))

    def _has_repository(self) -> bool:
        return isinstance(self.issue.get("repository"), dict)

    def _define(self, kind: str, key: str, **fields: Any) -> None:
        project = "" if kind in ("user", "project") else self.project
        if self.source.is_new(kind, project, key):
            record = {"kind": kind, "at": self.where, "project": project, "key": key}
            self.definitions.append(record | fields)

    def _identity(self) -> Record:
        issue = self.issue
        key = self.number or issue.get("id") or f"{issue.get('createdat')} {issue.get('title')}"
        item = {"key": str(key)[:255], "title": issue.get("title")}
        if self.number:
            item["number"] = int(self.number) if self.number.isdecimal() else self.number
        if kind := issue.get("type") or issue.get("issuetype"):
            item["type"] = kind["name"] if isinstance(kind, dict) else kind
        if self._has_repository():
            repository = _object(issue["repository"])
            if repository.get("private") or repository.get("isprivate"):
                self._define("project", self.project, visibility="private")
        return item

    def _time(self, value: Any, name: str) -> str | None:
        # gh writes the year 1 for "never".
        if value is None or str(value).startswith("0001-"):
            return None
        try:
            return self.times.moment(str(value))
        except (ValueError, BadFile) as error:
            raise BadFile(f"{self.where}, {name}: {error}") from error

    def _state(self) -> Record:
        issue = self.issue
        item: Record = {
            name: self._time(issue[_plain(name)], name)
            for name in ("created_at", "updated_at", "closed_at")
            if _plain(name) in issue
        }
        if state := issue.get("state"):
            item["state"] = _STATES.get(str(state).strip().lower(), state)
        elif "closed" in issue or "closedat" in issue:
            item["state"] = "closed" if issue.get("closed", item.get("closed_at")) else "opened"
        reason = str(issue.get("statereason")).lower()
        if item.get("state") == "closed" and reason in _CANCELED:
            item |= {"status": _CANCELED[reason], "status_category": "canceled"}
        return item

    def _user(self, user: Any) -> str | None:
        login = user.get("login") if isinstance(user, dict) else user
        if not login:
            return None
        key: str = login.lower()
        name = user.get("name") if isinstance(user, dict) else None
        self._define("user", key, username=login, name=name or None)
        return key

    def _people(self) -> Record:
        issue = self.issue
        item: Record = {}
        if "user" in issue or "author" in issue:
            item["author"] = self._user(issue.get("user") or issue.get("author"))
        if issue.get("closedby"):
            item["closed_by"] = self._user(issue["closedby"])
        if "assignees" in issue or "assignee" in issue:
            assignees = _nodes(issue.get("assignees")) or [issue.get("assignee")]
            item["assignees"] = list(filter(None, map(self._user, assignees)))
        return item

    def _planning(self) -> Record:
        item: Record = {}
        if "labels" in self.issue:
            item["labels"] = list(map(self._label, _nodes(self.issue["labels"])))
        if "milestone" in self.issue:
            item["milestone"] = self._milestone(self.issue["milestone"])
        return item

    def _label(self, label: Any) -> Any:
        if not isinstance(label, dict):
            return label
        color = f"#{label['color'].lstrip('#')}" if label.get("color") else None
        self._define(
            "label", label["name"], color=color, description=label.get("description") or None
        )
        return label["name"]

    def _milestone(self, milestone: Any) -> Any:
        if not isinstance(milestone, dict):
            return milestone or None
        if not (fields := _object(milestone)).get("title"):
            return None
        due = self._time(fields.get("dueon"), "milestone")
        self._define(
            "milestone",
            fields["title"],
            description=fields.get("description") or None,
            due_date=due and due[:10],
            state=_STATES.get(str(fields.get("state")).lower(), "opened"),
        )
        return fields["title"]

    def _reference(self, other: Record) -> Record:
        url = _URL.search(other.get("html_url") or other.get("url") or "")
        if url:
            return {"project": url[1] if self.project else "", "key": url[3]}
        return {"project": self.project, "key": str(other["number"])}

    def _relations(self) -> Record:
        issue = self.issue
        item: Record = {}
        if issue.get("parentissueurl"):
            item["parent"] = self._reference({"url": issue["parentissueurl"]})
        elif "parent" in issue:
            item["parent"] = self._reference(issue["parent"]) if issue["parent"] else None
        if "blockedby" in issue or "blocking" in issue:
            item["links"] = [
                {"type": link_type} | self._reference(other)
                for key, link_type in (("blockedby", "is_blocked_by"), ("blocking", "blocks"))
                for other in _nodes(issue.get(key))
            ]
        return item

    def _note(self, comment: Any) -> Record | None:
        fields = _object(comment) if isinstance(comment, dict) else {"body": comment}
        if not (fields.get("body") or "").strip():
            self.source.omit("empty comments", self.where)
            return None
        author = self._user(fields.get("user") or fields.get("author"))
        created = self._time(fields.get("createdat"), "comments")
        return {"author": author, "body": fields["body"], "created_at": created}

    def _count_the_rest(self) -> None:
        issue, omit = self.issue, self.source.omit
        if isinstance(count := issue.get("comments", issue.get("commentscount")), int):
            omit("comments (the file holds only their number)", self.where, count)
        for key in ("comments", "labels", "assignees"):
            if isinstance(page := issue.get(key), dict):
                count = max((page.get("totalCount") or 0) - len(_nodes(page)), 0)
                omit(f"{key} (the file holds only their number)", self.where, count)
        if "parent" not in issue and "parentissueurl" not in issue:
            count = len(_nodes(issue.get("subissues")))
            omit("sub-issues (the file does not give each issue's parent)", self.where, count)
        reactions = issue.get("reactions")
        count = (reactions.get("total_count") or 0) if isinstance(reactions, dict) else 0
        count += sum(group["users"]["totalCount"] for group in issue.get("reactiongroups") or ())
        omit("reactions (the file holds only their number)", self.where, count)
        if "blockedby" not in issue:
            count = (issue.get("issuedependenciessummary") or {}).get("total_blocked_by", 0)
            omit("dependencies (the file holds only their number)", self.where, count)
        for key, value in self.raw.items():
            if value and _plain(key) not in _KNOWN and not key.lower().endswith("url"):
                omit(f'the field "{key[:80]}"', self.where)

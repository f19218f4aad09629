"""Files as trackers write them, and what an import of them leaves."""

import csv
import io
import json
from pathlib import Path

import pytest

from tests.support.organisation import SYSTEM

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"


def sample(name):
    """A real export, where the machine has them."""
    if not (SAMPLES / name).exists():
        pytest.skip(f"{name} is not on this machine")
    return SAMPLES / name


def github_issue(number, title=None, repository="octo/widgets", **fields):
    return {
        "html_url": f"https://github.com/{repository}/issues/{number}",
        "number": number,
        "title": title or f"Issue {number}",
        "user": {"login": "mona"},
        "labels": [],
        "state": "open",
        "assignees": [],
        "milestone": None,
        "comments": 0,
        "created_at": f"2024-01-01T10:{number % 60:02}:00Z",
        "updated_at": "2024-02-01T10:00:00Z",
        "closed_at": None,
        "body": None,
    } | fields


def csv_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


class Importer:
    """Runs `pywi import` on text, bytes, a path, or a value to write as JSON."""

    def __init__(self, cli, wi, folder):
        self.cli, self.wi, self.folder = cli, wi, folder

    def attempt(self, content, *options, into="acme/app"):
        path = content
        if not isinstance(content, Path):
            path = self.folder / "input"
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.cli("import", path, "--into", into, *options)

    def __call__(self, content, *options, into="acme/app"):
        """The report, with its notices by what they say."""
        result = self.attempt(content, "--json", *options, into=into)
        assert result.exit_code == 0, result.output
        report = json.loads(result.stdout)
        return report | {"notices": {notice["what"]: notice for notice in report["notices"]}}

    def refusal(self, content, *options, into="acme/app"):
        """The error's one line, once it is certain that nothing changed."""
        before = self.everything()
        result = self.attempt(content, *options, into=into)
        assert result.exit_code == 1, result.output
        assert self.everything() == before
        [line] = result.output.splitlines()
        return line

    def everything(self):
        return self.wi.sql(
            """SELECT ARRAY(SELECT i::text FROM wi.work_items i ORDER BY id),
                ARRAY(SELECT path FROM wi.namespaces ORDER BY id),
                (SELECT count(*) FROM wi.users), (SELECT count(*) FROM wi.work_item_types),
                (SELECT count(*) FROM wi.import_records)"""
        )

    def id(self, reference):
        return self.wi.item_id(
            SYSTEM, f"acme/app#{reference}" if isinstance(reference, int) else reference
        )

    def item(self, reference):
        return self.wi.get_item(SYSTEM, self.id(reference))

    def username(self, user_id):
        return user_id and self.wi.get_user(SYSTEM, user_id)["username"]

    def notes(self, reference):
        notes = self.wi.list_notes(SYSTEM, self.id(reference))
        return [(self.username(note.author_id), note.body) for note in notes]

    def links(self, reference):
        links = self.wi.list_links(SYSTEM, self.id(reference))
        return sorted((link.link_type, link.reference) for link in links)

"""Finds the issues in a JSON file, however it wraps them."""

import re
from collections.abc import Iterator
from typing import Any

from pywi.importing.json_files import keys_by_prefix, lists_like, values_at
from pywi.importing.source import BadFile, Source

_ISSUE_LIST = re.compile(r"(?i)(issues|(^|\.)(open|opened|closed|items))(\.nodes|\.edges\.node)?$")


def issues(source: Source) -> Iterator[Any]:
    with source.text() as file:
        prefix = _issues_prefix(keys_by_prefix(file))
    if prefix is None:
        return
    wrapped = bool(_list_name(prefix))
    for each in _issue_lists(source, prefix) if wrapped else [prefix]:
        with source.text() as file:
            yield from values_at(file, each, alone=not wrapped)


def _list_name(prefix: str) -> str:
    return ".".join(part for part in prefix.split(".") if part != "item")


def _issue_lists(source: Source, prefix: str) -> list[str]:
    """A wrapper can hold several lists, and milestones and pull requests have titles too."""
    with source.text() as file:
        lists = lists_like(file, prefix)
    wanted = [each for each in lists if len(lists) == 1 or _ISSUE_LIST.search(_list_name(each))]
    if not wanted:
        names = ", ".join(f'"{_list_name(each)[:80]}"' for each in lists)
        raise BadFile(f'the JSON holds the lists {names}; call the one to import "issues"')
    for each, length in lists.items():
        if each not in wanted:
            source.omit("other lists in the JSON", _list_name(each)[:80], length)
    return wanted


def _issues_prefix(keys: dict[str, set[str]]) -> str | None:
    """Where the issues are: in an array, in pages of them, in a wrapper, or one to a line."""
    found = [
        prefix
        for prefix, names in keys.items()
        if "title" in map(str.lower, names)
        and (prefix.endswith(("item", ".node")) or (not prefix and names & {"number", "html_url"}))
    ]
    if found:
        return min(found, key=lambda prefix: (prefix.count("."), len(prefix)))
    lists = {prefix for prefix, names in keys.items() if not names}
    if "" in lists and not any(keys.values()):
        return "item"
    if lists & {"issues", "items"}:
        return None
    raise BadFile('the JSON holds no list of issues: each needs at least a "title"')

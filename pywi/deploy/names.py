"""Finds where SQL text names the schema, to order objects and to rename it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from pglast.parser import scan

from pywi import DEFAULT_SCHEMA, PywiError


class Mention(NamedTuple):
    """`wi` at `offset`, qualifying `name` (empty when the schema itself is meant)."""

    offset: int
    name: str
    called: bool


@lru_cache(maxsize=4096)
def tokens(text: str) -> list[tuple[int, str]]:
    """Each token's offset and text, without comments."""
    scanned: list[Any] = scan(text)
    return [(t.start, text[t.start : t.end + 1]) for t in scanned if "_COMMENT" not in t.name]


def body_of(word: str) -> tuple[int, str] | None:
    """The offset and text inside a token that is a dollar-quoted string."""
    if len(word) < 4 or word[0] != "$" or word[-1] != "$":
        return None
    tag = word.index("$", 1) + 1
    return tag, word[tag:-tag]


def all_words(text: str) -> Iterator[str]:
    """The tokens of the text, and of the dollar-quoted SQL in it that names the schema."""
    for _, word in tokens(text):
        if f"{DEFAULT_SCHEMA}." in word and (body := body_of(word)):
            yield from all_words(body[1])
        else:
            yield word


def mentions(text: str) -> Iterator[Mention]:
    """Mentions in code, in dollar-quoted strings and in '...'::reg* literals, in text order."""
    scanned = tokens(text)
    words = [word for _, word in scanned] + ["", "", ""]
    for index, (offset, word) in enumerate(scanned):
        if DEFAULT_SCHEMA not in word:
            continue
        following = words[index + 1 : index + 4]
        if word == DEFAULT_SCHEMA and following[0] == ".":
            yield Mention(offset, following[1].strip('"').lower(), following[2] == "(")
        elif word == DEFAULT_SCHEMA and words[index - 1].upper() == "SCHEMA":
            yield Mention(offset, "", False)
        elif body := body_of(word):
            yield from _shifted(mentions(body[1]), offset + body[0])
        elif word[0] == "'" and following[0] == "::" and following[1].lower().startswith("reg"):
            if word == f"'{DEFAULT_SCHEMA}'":
                yield Mention(offset + 1, "", False)
            else:
                yield from _shifted(mentions(word[1:-1]), offset + 1)


def _shifted(found: Iterator[Mention], by: int) -> Iterator[Mention]:
    return (mention._replace(offset=mention.offset + by) for mention in found)


def rename(text: str, schema: str) -> str:
    """The same SQL for an install in another schema."""
    if schema == DEFAULT_SCHEMA:
        return text
    pieces, done = [], 0
    for mention in mentions(text):
        pieces += [text[done : mention.offset], f'"{schema}"']
        done = mention.offset + len(DEFAULT_SCHEMA)
    return "".join(pieces) + text[done:]


def check_schema_name(schema: str) -> None:
    # The name lands inside string literals and format() templates, so it may hold no ', $ or %.
    if not re.fullmatch(r"[\w-]+", schema) or len(schema.encode()) > 63:
        raise PywiError(f"schema name {schema!r} must be 1 to 63 bytes of letters, digits, _ or -")
    if schema.startswith("pg_") or schema in ("public", "information_schema"):
        raise PywiError(f"schema name {schema!r} is reserved; pywi needs a schema of its own")

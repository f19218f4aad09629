"""Reads the manual's pages as Markdown."""

from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    path.relative_to(ROOT).as_posix() for path in [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]
)


class Example(NamedTuple):
    line: int
    code: str
    # The text block that directly follows, if there is one.
    output: str


def blocks(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    return MarkdownIt("commonmark").enable("table").parse(text)


def examples(page, language):
    """The fenced blocks in that language, but for those under `<!-- not run: REASON -->`."""
    nothing = Token("", "", 0)
    found = [nothing, *blocks(page), nothing]
    return [
        Example(block.map[0] + 1, block.content, after.content if after.info == "text" else "")
        for before, block, after in zip(found, found[1:], found[2:], strict=False)
        if block.info == language and not before.content.startswith("<!-- not run: ")
    ]

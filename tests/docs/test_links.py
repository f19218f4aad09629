import re
from urllib.parse import unquote, urlsplit

import pytest

from tests.support.manual import PAGES, ROOT, blocks


def targets(page):
    for block in blocks(page):
        for span in block.children or ():
            if target := span.attrs.get("href") or span.attrs.get("src"):
                yield urlsplit(target)


def anchors(page):
    """The ids that GitHub gives to headings."""
    found = blocks(page)
    return {
        re.sub(r"[^\w -]", "", found[index + 1].content.lower()).replace(" ", "-")
        for index, block in enumerate(found)
        if block.type == "heading_open"
    }


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_lead_to_a_file_and_a_heading(page):
    wanted = {}
    for target in targets(page):
        if not target.scheme:
            path = (ROOT / page).parent / unquote(target.path) if target.path else ROOT / page
            wanted.setdefault(path, set()).update(filter(None, [target.fragment]))
    assert [path.name for path in wanted if not path.exists()] == []
    for path, fragments in wanted.items():
        if fragments:
            assert fragments - anchors(path) == set(), path.name

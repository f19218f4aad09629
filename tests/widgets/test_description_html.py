import pytest

from pywi.errors import Forbidden


def cached(wi, item):
    seen = wi.get_item(-1, item)
    return seen["description_html"], seen["cached_markdown_version"]


def test_html_is_kept_until_the_text_is_edited(wi, org, item):
    version = wi.update_item(org.owner, item, {"description": "*a*"})
    assert wi.cache_description_html(org.system, item, "*a*", "<em>a</em>", 2)
    assert wi.get_item(org.guest, item)["lock_version"] == version
    assert len(wi.item_history(org.guest, item)) == 2
    wi.update_item(org.owner, item, {"title": "Other", "description": "*a*"})
    assert cached(wi, item) == ("<em>a</em>", 2)
    wi.update_item(org.owner, item, {"description": "*b*"})
    assert cached(wi, item) == (None, None)


def test_an_older_renderer_does_not_replace_a_newer_ones_html(wi, org, item):
    assert wi.cache_description_html(org.system, item, "", "new", 2)
    assert not wi.cache_description_html(org.system, item, "", "old", 1)
    assert cached(wi, item) == ("new", 2)


def test_html_of_text_that_is_being_replaced_is_not_stored(wi, org, item, race):
    wi.update_item(org.owner, item, {"description": "a"})
    stored = race(
        lambda s: s.update_item(org.owner, item, {"description": "b"}),
        lambda s: s.cache_description_html(org.system, item, "a", "<p>a</p>", 1),
    )
    assert (stored, cached(wi, item)) == (False, (None, None))


def test_no_user_may_supply_html(wi, org, item):
    with pytest.raises(Forbidden):
        wi.cache_description_html(org.owner, item, None, "<b>", 1)

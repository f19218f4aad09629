"""An item whose type lacks the linked_items widget has no links, whichever way it got there."""

import pytest

from pywi import errors


@pytest.fixture(autouse=True)
def incidents_without_links(wi, org):
    wi.update_type(org.maintainer, org.acme, "incident", {"remove_widgets": ["linked_items"]})


@pytest.mark.parametrize("end", [0, 1])
def test_a_linked_item_cannot_be_converted_to_such_a_type(wi, org, new, end):
    pair = [new(), new()]
    wi.link_items(org.reporter, *pair, "blocks")
    with pytest.raises(errors.LinkRule):
        wi.convert_item(org.reporter, pair[end], "incident")


def test_a_linked_item_cannot_move_to_where_its_type_lacks_it(wi, org, new):
    other = wi.create_namespace(org.system, "other")
    source, target = new(namespace=other), new("incident", namespace=other)
    wi.link_items(org.system, source, target)
    with pytest.raises(errors.LinkRule):
        wi.move_item(org.system, target, org.api)


def test_a_plain_insert_cannot_link_it(wi, new):
    with pytest.raises(errors.LinkRule):
        wi.sql(
            """INSERT INTO wi.work_item_links (source_id, target_id, link_type)
               VALUES (%s, %s, 'blocks')""",
            [new(), new("incident")],
        )


def test_a_duplicate_of_it_is_closed_without_a_link(wi, org, new):
    duplicate, original = new(), new("incident")
    wi.mark_duplicate(org.reporter, duplicate, original)
    shown = wi.get_item(org.guest, duplicate)
    assert (shown["duplicated_to_id"], shown["linked_items"]) == (original, [])

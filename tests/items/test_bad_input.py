import pytest

from pywi import errors

BAD_FIELDS = [
    ({"titel": "x"}, errors.UnknownKey, '"titel"'),
    ({"state": "done"}, errors.InvalidArgument, "opened, closed"),
    ({"state": None}, errors.InvalidArgument, "state"),
    ({"confidential": "yes"}, errors.InvalidArgument, "true or false"),
    ({"description": 5}, errors.InvalidArgument, "description"),
    ({"description": "é" * (2**19 + 1)}, errors.LimitExceeded, "1048576"),
    ({"labels": "bug"}, errors.InvalidArgument, "array"),
    ({"labels": [" "]}, errors.InvalidArgument, "labels"),
    ({"labels": [None]}, errors.InvalidArgument, "labels"),
    ({"labels": ["a\nb"]}, errors.InvalidArgument, "control"),
    ({"labels": ["x" * 256]}, errors.LimitExceeded, "255"),
    ({"labels": ["scope::*"]}, errors.InvalidArgument, "not a label"),
    ({"assignees": [999]}, errors.NotFound, "user 999"),
    ({"assignees": ["ann"]}, errors.InvalidArgument, "an id"),
    ({"assignees": [2**63]}, errors.InvalidArgument, "an id"),
    ({"assignees": list(range(201))}, errors.LimitExceeded, "200"),
    ({"weight": 1.5}, errors.InvalidArgument, "whole number"),
    ({"weight": -1}, errors.InvalidArgument, "whole number"),
    ({"weight": 2**31}, errors.InvalidArgument, "whole number"),
    ({"due_date": "2026-02-30"}, errors.InvalidArgument, "a date"),
    ({"due_date": "tomorrow"}, errors.InvalidArgument, "a date"),
    ({"start_date": "2026-02-02", "due_date": "2026-02-01"}, errors.InvalidArgument, "before"),
    ({"milestone": "v1"}, errors.NotFound, "milestone"),
    ({"color": "#fff"}, errors.MissingWidget, "color"),
    ({"author_id": 999}, errors.NotFound, "user 999"),
    ({"created_at": "2026-01-01T25:00:00Z"}, errors.InvalidArgument, "a time"),
    ({"closed_at": "2026-01-01T00:00:00Z"}, errors.InvalidArgument, "not closed"),
    ([], errors.InvalidArgument, "JSON object"),
]


def test_bad_fields_are_refused_by_create_and_update_and_change_nothing(wi, org):
    item = wi.create_item(org.owner, org.api, "issue", "Title")
    before = wi.sql("SELECT * FROM wi.work_items_wide")

    for fields, error, cause in BAD_FIELDS:
        with pytest.raises(error, match=cause):
            wi.create_item(org.system, org.api, "issue", "Title", fields)
        with pytest.raises(error, match=cause):
            wi.update_item(org.system, item, fields)

    assert wi.sql("SELECT * FROM wi.work_items_wide") == before


def test_a_title_is_neither_blank_nor_too_long(wi, org):
    for title in (None, "", " \t\n", "\u3000"):
        with pytest.raises(errors.InvalidArgument, match="blank"):
            wi.create_item(org.owner, org.api, "issue", title)
    with pytest.raises(errors.LimitExceeded, match="1024"):
        wi.create_item(org.owner, org.api, "issue", "x" * 1025)

    longest = "".join(chr(0x20000 + n * 7) for n in range(1024))
    id = wi.create_item(org.owner, org.api, "issue", longest)
    assert wi.get_item(org.owner, id)["title"] == longest


def test_a_type_must_exist_and_suit_the_namespace(wi, org):
    with pytest.raises(errors.InvalidArgument, match='unknown type "story"'):
        wi.create_item(org.owner, org.api, "story", "Title")
    with pytest.raises(errors.TypeRule, match="groups"):
        wi.create_item(org.owner, org.api, "epic", "Title")


def test_a_bad_element_is_named_and_fails_the_whole_batch(wi, org):
    good = {"namespace_id": org.api, "type": "issue", "title": "Good"}

    with pytest.raises(errors.InvalidArgument, match="item 2: title must not be blank"):
        wi.create_items(org.owner, [good, good | {"title": ""}, good])
    for bad in (good, [good, 7], [{"type": "issue", "title": "Nowhere"}]):
        with pytest.raises(errors.InvalidArgument):
            wi.create_items(org.owner, bad)
    with pytest.raises(errors.LimitExceeded, match="100000"):
        wi.create_items(org.owner, [{}] * 100_001)
    assert wi.value("SELECT count(*) FROM wi.work_items") == 0


def test_a_malformed_reference_is_refused(wi, org):
    for reference in (None, "acme", "#1", "acme#one", "acme#" + "9" * 30):
        with pytest.raises(errors.InvalidArgument, match="reference"):
            wi.item_id(org.owner, reference)


def test_unreadable_times_invisible_titles_and_unknown_closers_are_refused(wi, org):
    for time in ("0001-01-01T00:00+05", "9999-12-31T23:59:59.9999999Z"):
        with pytest.raises(errors.InvalidArgument, match="created_at"):
            wi.create_item(org.system, org.api, "issue", "Old", {"created_at": time})
    with pytest.raises(errors.InvalidArgument, match="blank"):
        wi.create_item(org.owner, org.api, "issue", "\u2003\u202f")
    with pytest.raises(errors.NotFound, match="user 999"):
        wi.create_item(org.system, org.api, "issue", "x", {"state": "closed", "closed_by_id": 999})

    assert wi.list_items(org.owner, org.acme) == []

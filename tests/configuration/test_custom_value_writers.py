"""Custom values that change other than through update_item."""

import pytest

from pywi import errors
from tests.support.feed import Follower

FIELDS = [
    {"name": "Odds", "kind": "select", "options": ["Low", "High"], "types": ["issue"]},
    {"name": "Day", "kind": "date"},
    {"name": "Lead", "kind": "user"},
    {"name": "Cause", "kind": "text", "types": ["incident"], "required": True, "default": "?"},
]


@pytest.fixture
def item(wi, org):
    wi.apply_scheme(org.maintainer, org.acme, {"custom_fields": FIELDS})
    return wi.create_item(org.reporter, org.api, "issue", "x", {"custom": {"Odds": "Low"}})


def custom_history(wi, org, item):
    entries = [e for e in wi.item_history(org.system, item) if "custom" in e.data]
    return [(e.actor_id, e.data["custom"]["from"], e.data["custom"]["to"]) for e in entries[1:]]


def test_plain_sql_can_store_only_what_a_field_can_hold(wi, org, item):
    insert = "INSERT INTO wi.work_item_custom_values VALUES (%s, %s, %s, %s)"
    for row in [
        ("text", "nope", '"x"'),
        ("text", "day", '"2030-01-01"'),
        ("date", "day", '"2030-02-30"'),
        ("text", "cause", '"for another type"'),
        ("select", "odds", '"High"'),
        ("user", "lead", "1.5"),
    ]:
        with pytest.raises(errors.TypeRule):
            wi.sql(insert, [item, *row])
    with pytest.raises(errors.NotFound):
        wi.sql(insert, [item, "user", "lead", "999999"])
    with pytest.raises(errors.TypeRule):
        wi.sql("""UPDATE wi.work_item_custom_values SET value = '"Even"'""")
    wi.sql(insert, [item, "date", "day", '"2030-01-01"'])
    assert wi.get_item(org.guest, item)["custom"] == {"Odds": "Low", "Day": "2030-01-01"}


def test_history_shows_the_values_that_a_conversion_hides_fills_and_restores(wi, org, item):
    wi.convert_item(org.developer, item, "incident")
    wi.convert_item(org.owner, item, "issue")
    assert custom_history(wi, org, item) == [
        (org.developer, {"Odds": "Low"}, {"Cause": "?"}),
        (org.owner, {"Cause": "?"}, {"Odds": "Low"}),
    ]


def test_values_given_with_a_conversion_replace_shown_and_hidden_ones(wi, org, item):
    wi.update_item(org.owner, item, {"custom": {"Day": "2030-01-01"}})
    wi.convert_item(org.owner, item, "incident", {"custom": {"Cause": "DNS", "Day": "2031-01-01"}})
    assert wi.get_item(org.guest, item)["custom"] == {"Cause": "DNS", "Day": "2031-01-01"}
    wi.convert_item(org.owner, item, "issue", {"custom": {"Odds": "High", "Day": None}})
    assert wi.get_item(org.guest, item)["custom"] == {"Odds": "High"}
    assert wi.column("SELECT field_key FROM wi.work_item_hidden_custom_values") == ["cause"]


def test_history_shows_the_values_that_a_move_leaves_behind(wi, org, item):
    wi.move_item(org.system, item, wi.create_namespace(org.system, "other"))
    assert custom_history(wi, org, item) == [(org.system, {"Odds": "Low"}, {})]


def test_an_item_appears_in_a_feed_with_its_values(wi, org, item):
    follower = Follower(wi, org.guest, org.web)
    wi.move_item(org.reporter, item, org.web)
    assert [(e.action, e.data["custom"]) for e in follower.poll()] == [
        ("appeared", {"Odds": "Low"})
    ]

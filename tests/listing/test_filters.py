"""The filters that the comparison with a plain query leaves out, and malformed ones."""

import psycopg
import pytest

from pywi import errors


@pytest.fixture
def make(wi, org):
    def item(title, type="issue", namespace=None, **fields):
        return wi.create_item(org.owner, namespace or org.api, type, title, fields)

    return item


@pytest.fixture
def titles(wi, org):
    def listed(filter, actor=org.owner, sort="created_asc", namespace=org.acme):
        found, after = [], None
        while page := wi.list_items(actor, namespace, filter, sort, 2, after):
            found, after = found + [row.title for row in page], page[-1].cursor
        assert wi.count_items(actor, namespace, filter) == len(found)
        return " ".join(found)

    return listed


def test_parents_and_descendants(make, titles, org):
    epic = make("epic", "epic", org.acme)
    issue = make("issue", parent_id=epic)
    make("task", "task", parent_id=issue)
    make("loose")

    assert titles({"parent_id": epic}) == "issue"
    assert titles({"descendant_of": epic}) == "issue task"
    assert titles({"parent_id": "none"}) == "epic loose"
    assert titles({"not": {"descendant_of": [epic]}, "ids": [epic, issue]}) == "epic"


def test_a_hidden_parent_or_blocker_counts_for_nothing(wi, make, titles, org):
    epic = make("epic", "epic", org.acme)
    child, blocker = make("child", parent_id=epic), make("blocker", namespace=org.web)
    wi.link_items(org.owner, blocker, child, "blocks")
    wi.set_member(org.owner, org.api, org.stranger, "reporter")

    assert titles({"blocked": True}) == titles({"parent_id": "any"}) == "child"
    assert titles({"blocking": True}) == "blocker"
    for filter in ({"blocked": True}, {"parent_id": "any"}, {"parent_id": epic}):
        assert titles(filter, org.stranger) == ""
    assert titles({"blocked": False, "parent_id": "none"}, org.stranger) == "child"

    wi.update_item(org.owner, blocker, {"state": "closed"})
    assert titles({"blocked": True}) == ""


def test_statuses_and_their_categories(wi, make, titles, org):
    wi.create_status(org.owner, org.acme, "In Review", "in_progress")
    wi.update_status(org.owner, org.acme, "To do", {"category": "triage"})
    for status in ("in review", "In progress", "To do", "Done", None):
        make(str(status).replace(" ", "-"), status=status)

    assert titles({"status": ["IN REVIEW", "done"]}) == "in-review Done"
    assert titles({"status": "none"}) == "None"
    for namespace in (org.acme, None):
        assert (
            titles({"status_category": "in_progress"}, namespace=namespace)
            == "in-review In-progress"
        )
        assert titles({"status_category": ["to_do"]}, namespace=namespace) == ""


def test_a_name_in_a_list_is_never_a_wildcard(wi, make, titles, org):
    wi.create_iteration(org.owner, org.acme, "None")
    make("named", iteration="none", labels=["any"])
    make("bare", labels=["x'); DROP TABLE y; --", "$1 %s \\"])

    assert (titles({"iteration": ["none"]}), titles({"iteration": "none"})) == ("named", "bare")
    assert (titles({"labels": ["any"]}), titles({"labels": "any"})) == ("named", "named bare")
    assert titles({"any": [{"labels": ["x'); DROP TABLE y; --", "$1 %s \\"]}]}) == "bare"


def test_subscribed(wi, make, titles, org):
    make("assigned", assignees=[org.guest])
    wi.set_subscription(org.guest, make("muted", assignees=[org.guest]), False)
    wi.set_subscription(org.guest, make("followed"), True)
    make("other")

    assert titles({"subscribed": True}, org.guest) == "assigned followed"
    assert titles({"subscribed": False}, org.guest) == "muted other"


def test_custom_fields_filter_and_sort(wi, make, titles, org):
    sizes = {"options": ["Small", "Medium", "Large"]}
    for name, kind, fields in [
        ("Cost", "number", {}),
        ("Day", "date", {}),
        ("Size", "select", sizes),
        ("Fits", "multi_select", sizes),
    ]:
        wi.create_custom_field(org.owner, org.acme, name, kind, fields)
    make("a", custom={"Cost": 10, "Size": "Large", "Fits": ["Small", "Large"]})
    make("b", custom={"Cost": 9.5, "Size": "Small", "Day": "2026-03-01"})
    make("c")
    make("d", custom={"Cost": 10, "Size": "Medium", "Fits": ["Small"]})
    make("e")

    assert titles({"custom": {"cost": {"gt": 9.5}}}) == "a d"
    assert titles({"custom": {"Day": {"lte": "2026-03-01"}, "Cost": 9.5}}) == "b"
    assert titles({"custom": {"Size": ["small", "large"]}}) == "a b"
    assert titles({"custom": {"Fits": ["Small", "Large"]}}) == "a"
    assert titles({"custom": {"Size": "none"}}) == "c e"
    assert titles({}, sort="custom.Cost_asc") == "b a d c e"
    assert titles({}, sort="custom.cost_desc") == "d a b e c"
    assert titles({}, sort="custom.Size_asc") == "b d a c e"
    assert titles({"custom": {"Cost": 10}}, sort="custom.Size_desc") == "a d"
    for sort in ("custom.Fits_asc", "custom.Nothing_asc"):
        with pytest.raises(errors.InvalidArgument):
            titles({}, sort=sort)


def test_archived_types_are_listed_only_when_asked_for(wi, make, titles, org):
    make("issue")
    make("ticket", "ticket")
    make("elsewhere", "ticket", wi.create_namespace(org.owner, "other"))
    wi.update_type(org.owner, org.acme, "ticket", {"availability": "archived"})

    assert titles({}) == "issue"
    assert titles({}, namespace=None) == "issue elsewhere"
    assert titles({"types": "ticket"}) == "ticket"
    assert titles({"hidden_types": True}) == "issue ticket"


def nested(depth):
    return {"not": nested(depth - 1)} if depth else {}


MALFORMED = [
    ({"lables": ["bug"]}, errors.UnknownKey, "lables"),
    ({"any": [{"not": {"colour": 1}}]}, errors.UnknownKey, "colour"),
    ({"not": {"descendants": False}}, errors.UnknownKey, "descendants"),
    ({"due_date": {"before": "2026-01-01"}}, errors.UnknownKey, "before"),
    ([], errors.InvalidArgument, "filter"),
    ({"types": ["story"]}, errors.InvalidArgument, "story"),
    ({"status": "Maybe"}, errors.InvalidArgument, "maybe"),
    ({"state": "open"}, errors.InvalidArgument, "state"),
    ({"labels": None}, errors.InvalidArgument, "labels"),
    ({"labels": [1]}, errors.InvalidArgument, "labels"),
    ({"assignees": ["1 OR true"]}, errors.InvalidArgument, "assignees"),
    ({"confidential": "yes"}, errors.InvalidArgument, "confidential"),
    ({"weight": {"gt": "x"}}, errors.InvalidArgument, "weight"),
    ({"created_at": {}}, errors.InvalidArgument, "created_at"),
    ({"created_at": "any"}, errors.InvalidArgument, "created_at"),
    ({"closed_at": {"gte": "2026-13-01"}}, errors.InvalidArgument, "closed_at"),
    ({"custom": {"Nothing": 1}}, errors.InvalidArgument, "Nothing"),
    ({"search": 5}, errors.InvalidArgument, "search"),
    ({"not": []}, errors.InvalidArgument, "not"),
    (nested(6), errors.LimitExceeded, "5 deep"),
    (nested(500), errors.LimitExceeded, "100 keys"),
    ({"any": [{"weight": 1}] * 101}, errors.LimitExceeded, "100 keys"),
    ({"ids": list(range(1001))}, errors.LimitExceeded, "1000"),
    ({"labels": ["x" * 200] * 400}, errors.LimitExceeded, "65536"),
    ({"search": "word " * 33}, errors.LimitExceeded, "32"),
]


def test_a_malformed_filter_names_its_fault(wi, org):
    for filter, error, cause in MALFORMED:
        for reader in (wi.list_items, wi.count_items):
            with pytest.raises(error, match=cause):
                reader(org.owner, org.acme, filter)


def test_a_deeply_nested_filter_is_refused_at_once(wi, org):
    wi.sql("SET statement_timeout = '5s'")
    for filter in (
        '{"not":' * 5000 + "{}" + "}" * 5000,
        '{"labels":' + "[" * 11000 + "]" * 11000 + "}",
    ):
        with pytest.raises(psycopg.DatabaseError, match="more than 100"):
            wi.sql("SELECT wi.count_items(%s, %s, %s::jsonb)", [org.owner, org.acme, filter])


def test_punctuation_in_values_does_not_count_as_keys(make, titles):
    labels = [f'{n}\\":[:[:[:[:[\\' for n in range(60)]
    make("odd", labels=labels)

    assert titles({"labels": labels}) == "odd"


def test_a_bad_sort_page_size_or_scope_is_refused(wi, org):
    for sort in ("newest", "created", "rank_desc", None):
        with pytest.raises(errors.InvalidArgument, match="unknown sort"):
            wi.list_items(org.owner, org.acme, {}, sort)
    for size, error in ((0, errors.InvalidArgument), (1001, errors.LimitExceeded)):
        with pytest.raises(error, match="page_size"):
            wi.list_items(org.owner, org.acme, page_size=size)
    for actor, namespace in ((org.stranger, org.acme), (None, org.api), (org.owner, 999)):
        with pytest.raises(errors.NotFound, match=f"namespace {namespace} not found"):
            wi.list_items(actor, namespace)

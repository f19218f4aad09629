import pytest

from pywi import errors

COLOURS = {"options": ["Red", "Green", "Blue"]}


@pytest.fixture
def define(wi, org):
    def create(name, kind, **fields):
        wi.create_custom_field(org.maintainer, org.acme, name, kind, fields)

    return create


@pytest.fixture
def change(wi, org):
    return lambda field, **fields: wi.update_custom_field(org.maintainer, org.acme, field, fields)


@pytest.fixture
def issue(wi, org):
    return lambda **custom: wi.create_item(org.reporter, org.api, "issue", "x", {"custom": custom})


def custom(wi, id):
    return wi.get_item(-1, id)["custom"]


def test_each_kind_holds_its_values_and_refuses_others(wi, org, define, issue):
    kinds = {
        "text": ("Ünï '\"", "Ünï '\"", [1, ["a"], "x" * 1025]),
        "number": (-1.50, -1.5, ["1", True, 10**500]),
        "date": ("2024-02-29", "2024-02-29", ["2023-02-29", "today", 20240229]),
        "boolean": (False, False, ["false", 0]),
        "select": ("gREEN", "Green", ["Pink", ["Red"], 1]),
        "multi_select": (["blue", "Red", "RED"], ["Red", "Blue"], ["Red", ["Pink"], [None]]),
        "user": (str(org.guest), org.guest, ["guest", 1.5, 10**9]),
    }
    for kind in kinds:
        define(kind.title(), kind, **(COLOURS if "select" in kind else {}))

    id = issue(**{kind: given for kind, (given, _, _) in kinds.items()})

    assert custom(wi, id) == {kind.title(): shown for kind, (_, shown, _) in kinds.items()}
    for kind, (_, _, refused) in kinds.items():
        for value in refused:
            with pytest.raises((errors.InvalidArgument, errors.LimitExceeded, errors.NotFound)):
                wi.update_item(org.reporter, id, {"custom": {kind: value}})


def test_an_update_touches_only_the_fields_it_names(wi, org, define, issue):
    define("A", "number")
    define("B", "multi_select", **COLOURS)
    id = issue(A=1, B=["Red", "Blue"])

    assert wi.update_item(org.reporter, id, {"custom": {"a": 1.0, "b": ["blue", "red"]}}) == 0
    assert wi.update_item(org.reporter, id, {"custom": {"A": 2}}) == 1
    assert custom(wi, id) == {"A": 2, "B": ["Red", "Blue"]}
    wi.update_item(org.reporter, id, {"custom": {"B": []}})
    assert custom(wi, id) == {"A": 2}
    wi.update_item(org.reporter, id, {"custom": None})
    assert custom(wi, id) == {}


def test_history_shows_who_changed_a_value(wi, org, define, issue):
    define("A", "number")
    id = issue(A=1)
    wi.update_item(org.developer, id, {"custom": {"A": 2}})
    assert (org.developer, {"from": {"A": 1}, "to": {"A": 2}}) in [
        (event.actor_id, event.data.get("custom")) for event in wi.item_history(org.guest, id)
    ]


def test_a_field_must_exist_in_the_root_and_on_the_type_and_come_once(wi, org, define, issue):
    define("A", "number", types=["TASK"])
    define("B", "number")
    pytest.raises(errors.UnknownKey, issue, C=1)
    pytest.raises(errors.TypeRule, issue, A=1)
    pytest.raises(errors.InvalidArgument, issue, B=1, b=2)
    assert [field.name for field in wi.list_custom_fields(org.guest, org.api, "issue")] == ["B"]
    assert wi.list_custom_fields(org.guest, org.api)[0].types == ["task"]


def test_a_bulk_create_gives_each_item_its_own_values_once(wi, org, define):
    define("A", "number")
    item = {"namespace_id": org.api, "type": "issue", "title": "x"}
    keyed = item | {"custom": {"A": 1}, "idempotency_key": "k"}
    requests = [item, keyed, keyed, item, item | {"custom": {"A": 2}}]
    for _ in range(2):
        ids = wi.create_items(org.reporter, requests)
        assert [custom(wi, id).get("A") for id in ids] == [None, 1, 1, None, 2]
    with pytest.raises(errors.InvalidArgument, match="item 2"):
        wi.create_items(org.reporter, [item, item | {"custom": {"A": "x"}}])


def test_a_required_field_must_be_given_and_cannot_be_cleared(wi, org, define, issue):
    define("A", "text", required=True, types=["issue"])
    pytest.raises(errors.TypeRule, wi.create_item, org.reporter, org.api, "issue", "x")
    pytest.raises(errors.TypeRule, issue, A="")
    wi.create_item(org.reporter, org.api, "task", "x")
    id = issue(A="a")
    for cleared in [None, {"A": None}]:
        pytest.raises(errors.TypeRule, wi.update_item, org.reporter, id, {"custom": cleared})


def test_a_guest_gives_required_values_on_a_create_and_no_others(wi, org, define):
    define("A", "text", required=True)
    define("B", "text")
    id = wi.create_item(org.guest, org.api, "issue", "x", {"custom": {"A": "a"}})
    pytest.raises(errors.Forbidden, wi.update_item, org.guest, id, {"custom": {"A": "b"}})
    with pytest.raises(errors.Forbidden):
        wi.create_item(org.guest, org.api, "issue", "x", {"custom": {"A": "a", "B": "b"}})


def test_requiring_a_field_names_the_items_without_it_unless_a_default_fills_them(
    wi, define, change, issue
):
    define("A", "number")
    given, lacking = issue(A=1), issue()
    with pytest.raises(errors.InUse, match=r"of it: acme/platform/api#2(?!,)"):
        change("A", required=True)
    pytest.raises(errors.InUse, define, "B", "text", required=True)

    change("A", required=True, default=5)
    assert [custom(wi, id) for id in (given, lacking, issue())] == [{"A": 1}, {"A": 5}, {"A": 5}]


def test_values_are_hidden_while_their_type_lacks_the_field(wi, org, define, change, issue):
    define("A", "multi_select", **COLOURS)
    id = issue(A=["Red", "Blue"])

    change("A", types=["task"])
    assert custom(wi, id) == {}
    change("A", name="B", rename_options={"red": "Crimson"})
    change("B", types=None)
    assert custom(wi, id) == {"B": ["Crimson", "Blue"]}

    wi.update_type(org.maintainer, org.acme, "issue", {"remove_widgets": ["custom_fields"]})
    assert "custom" not in wi.get_item(org.guest, id)
    assert wi.sql("SELECT FROM wi.work_item_custom_values") == []
    wi.update_type(org.maintainer, org.acme, "issue", {"add_widgets": ["custom_fields"]})
    assert custom(wi, id) == {"B": ["Crimson", "Blue"]}


def test_a_change_of_type_hides_restores_and_requires_values(wi, org, define, issue):
    define("A", "number", types=["issue"])
    define("B", "number", types=["task"], required=True, default=7)
    define("C", "number", types=["ticket"], required=True)
    id = issue(A=1)
    wi.sql("UPDATE wi.work_items SET type = 'task'")
    assert custom(wi, id) == {"B": 7}
    wi.sql("UPDATE wi.work_items SET type = 'issue'")
    assert custom(wi, id) == {"A": 1}
    pytest.raises(errors.TypeRule, wi.sql, "UPDATE wi.work_items SET type = 'ticket'")


def test_options_can_be_added_respelled_swapped_and_joined(wi, define, change, issue):
    define("A", "multi_select", default=["Red"], **COLOURS)
    id = issue(A=["Red", "Green"])
    change("A", add_options=["Pink", "red"])
    change("A", options=["GREEN", "Red", "Pink"])
    assert custom(wi, id) == {"A": ["GREEN", "Red"]}
    change("A", rename_options={"Red": "Pink", "Pink": "Red"})
    assert custom(wi, id) == {"A": ["GREEN", "Pink"]}
    change("A", rename_options={"Pink": "green"})
    assert custom(wi, id) == custom(wi, issue()) == {"A": ["GREEN"]}


def test_kind_and_options_change_only_if_every_value_suits(wi, define, change, issue):
    define("A", "multi_select", **COLOURS)
    one, two = issue(A=["Red"]), issue(A=["Red", "Green"])
    for refused in [{"options": ["Red"]}, {"kind": "select"}]:
        with pytest.raises(errors.InUse, match="have: acme/platform/api#2"):
            change("A", **refused)
    wi.delete_item(-1, two)
    change("A", kind="text")
    assert custom(wi, one) == {"A": "Red"}
    pytest.raises(errors.InUse, change, "A", kind="date")


def test_a_field_with_values_is_deleted_only_on_request(wi, org, define, change, issue):
    define("A", "number")
    id = issue(A=1)
    pytest.raises(errors.InUse, wi.delete_custom_field, org.maintainer, org.acme, "A")
    change("A", types=[])
    pytest.raises(errors.InUse, wi.delete_custom_field, org.maintainer, org.acme, "A")
    wi.delete_custom_field(org.maintainer, org.acme, "A", erase_values=True)
    define("A", "number")
    assert custom(wi, id) == {}


def test_a_deleted_user_leaves_optional_fields_and_is_kept_by_required_ones(
    wi, org, define, change, issue
):
    define("A", "user", required=True)
    id = issue(A=org.guest)
    pytest.raises(errors.InUse, wi.delete_user, org.system, org.guest)
    change("A", required=False)
    wi.delete_user(org.system, org.guest)
    assert custom(wi, id) == {}


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("colour", {}),
        (None, {}),
        ("text", COLOURS),
        ("select", {"options": [" "]}),
        ("select", COLOURS | {"default": "Pink"}),
        ("user", {"default": 1}),
        ("text", {"types": ["nope"]}),
        ("text", {"required": "yes"}),
    ],
)
def test_a_bad_definition_is_refused(define, kind, fields):
    pytest.raises(errors.InvalidArgument, define, "A", kind, **fields)

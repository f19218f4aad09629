import pytest

from pywi import errors


def read(wi, actor, item, *keys):
    found = wi.get_item(actor, item)
    assert wi.get_rollups(actor, item).items() <= found.items()
    return tuple(found[key] for key in keys)


def weights(wi, item, actor=-1):
    return read(wi, actor, item, "rolled_up_weight", "rolled_up_completed_weight")


def dates(wi, item):
    return read(wi, -1, item, "start_date", "due_date")


def test_weight_is_each_childs_roll_up_or_else_its_own(wi, org, new):
    epic = new("epic")
    split, whole = new("issue", epic, weight=100), new("issue", epic)
    assert weights(wi, epic) == (100, 0)
    new("task", split, weight=1, state="closed")
    new("task", split, weight=2)
    wi.update_item(org.system, whole, {"weight": 10})
    new("task", whole, state="closed")
    assert (weights(wi, split), weights(wi, whole)) == ((3, 1), (None, None))
    assert weights(wi, epic) == (13, 1)
    wi.update_item(org.system, split, {"state": "closed"})
    assert weights(wi, epic) == (13, 3)


def test_a_weight_of_zero_is_a_weight_and_large_ones_do_not_overflow(wi, org, new):
    epic = new("epic")
    new("issue", epic, weight=0)
    assert weights(wi, epic) == (0, 0)
    for _ in range(2):
        new("issue", epic, weight=2**31 - 1)
    assert weights(wi, epic) == (2**32 - 2, 0)


@pytest.mark.parametrize("type_", ["epic", "feature"])
def test_an_epic_or_a_feature_has_no_weight_of_its_own(wi, org, new, type_):
    item = new(type_, weight=None)
    for attempt in [
        lambda: new(type_, weight=1),
        lambda: wi.update_item(org.system, item, {"weight": 1}),
        lambda: wi.sql("UPDATE wi.work_items SET weight = 1"),
    ]:
        with pytest.raises(errors.TypeRule, match="rolled up only"):
            attempt()


def test_counts_cover_all_descendants_and_health_the_open_ones(wi, org, new):
    top = new("epic", health_status="at_risk")
    closed = new("epic", top, state="closed", health_status="at_risk")
    new("task", new("issue", closed, health_status="on_track"), state="closed")
    new("issue", top, health_status="on_track")
    assert read(wi, org.guest, top, "child_count", "rolled_up_counts", "rolled_up_health") == (
        2,
        {
            "epic": {"all": 1, "opened": 0, "closed": 1},
            "issue": {"all": 2, "opened": 2, "closed": 0},
            "task": {"all": 1, "opened": 0, "closed": 1},
        },
        {"on_track": 2, "needs_attention": 0, "at_risk": 0},
    )


def test_only_the_roll_ups_of_a_types_widgets_are_shown(wi, org, new):
    assert set(wi.get_rollups(org.guest, new("incident"))) == {"child_count", "rolled_up_counts"}
    assert wi.get_rollups(org.guest, new("test_case")) == {}


def test_dates_are_inherited_from_children_closed_or_not_with_their_source(wi, org, new):
    top = new("epic")
    feature = new("feature", top)
    early = new("issue", feature, start_date="2030-01-01", due_date="2030-01-05", state="closed")
    late = new("issue", feature, start_date="2030-02-01", due_date="2030-02-05")
    new("task", late, due_date="2031-01-01")
    assert dates(wi, top) == dates(wi, feature) == ("2030-01-01", "2030-02-05")
    assert read(wi, org.guest, feature, "start_date_source", "due_date_source") == (
        {"item_id": early, "milestone": None},
        {"item_id": late, "milestone": None},
    )
    wi.delete_item(org.system, late)
    assert dates(wi, top) == ("2030-01-01", "2030-01-05")
    assert wi.get_item(org.system, top)["lock_version"] == 0
    listed = wi.list_items(org.guest, org.acme, {"types": ["epic"]}, "due_date_asc")
    assert [str(row.due_date) for row in listed] == ["2030-01-05"]


@pytest.mark.parametrize("plain", [False, True])
def test_a_fixed_date_wins_until_it_is_cleared(wi, org, new, plain):
    top = new("epic")
    epic = new("epic", top)
    issue = new("issue", epic, start_date="2030-01-01", due_date="2030-03-01")

    def set_due(day):
        if plain:
            wi.sql("UPDATE wi.work_items SET due_date = %s WHERE id = %s", [day, epic])
        else:
            wi.update_item(org.reporter, epic, {"due_date": day})

    set_due("2030-02-01")
    wi.update_item(org.system, issue, {"start_date": "2030-01-02", "due_date": "2030-04-01"})
    assert dates(wi, top) == dates(wi, epic) == ("2030-01-02", "2030-02-01")
    keys = ["start_date_is_fixed", "due_date_is_fixed", "due_date_source"]
    assert read(wi, org.guest, epic, *keys) == (False, True, None)
    for _ in range(2):
        set_due(None)
        assert dates(wi, top) == dates(wi, epic) == ("2030-01-02", "2030-04-01")


def test_a_date_can_be_fixed_at_the_value_that_it_inherits(wi, org, new):
    epic = new("epic")
    issue = new("issue", epic, due_date="2030-03-01")
    assert wi.update_item(org.reporter, epic, {"due_date": None}) == 0
    assert wi.update_item(org.reporter, epic, {"due_date": "2030-03-01"}) == 1
    wi.set_parent(org.system, issue, None)
    assert dates(wi, epic) == (None, "2030-03-01")


def test_an_inherited_due_date_may_precede_the_start_but_a_fixed_one_may_not(wi, org, new):
    epic = new("epic", start_date="2030-06-01")
    new("issue", epic, due_date="2030-01-01")
    wi.update_item(org.reporter, epic, {"title": "Still editable"})
    assert dates(wi, epic) == ("2030-06-01", "2030-01-01")
    with pytest.raises(errors.InvalidArgument, match="before start_date"):
        wi.update_item(org.reporter, epic, {"due_date": "2030-01-01"})


def test_moving_the_only_dated_weighted_child_empties_one_parent_and_fills_the_other(wi, org, new):
    top = new("epic")
    p, q = new("epic", start_date="2029-01-01"), new("epic", top)
    child = new("issue", p, weight=3, start_date="2030-01-01", due_date="2030-02-01")
    wi.set_parent(org.reporter, child, q)
    assert (dates(wi, p), weights(wi, p)) == (("2029-01-01", None), (None, None))
    for item in (q, top):
        assert (dates(wi, item), weights(wi, item)) == (("2030-01-01", "2030-02-01"), (3, 0))


def test_inherited_dates_follow_the_childrens_milestones(wi, org, new):
    span = {"start_date": "2030-01-01", "due_date": "2030-01-31"}
    outer = wi.create_milestone(org.system, org.acme, "M1", span)
    epic = new("epic")
    issue = new("issue", epic, org.api, milestone="m1", due_date="2030-02-10")
    assert dates(wi, epic) == ("2030-01-01", "2030-02-10")
    assert wi.get_item(org.guest, epic)["start_date_source"] == {
        "item_id": issue,
        "milestone": "M1",
    }

    wi.update_milestone(org.system, outer, {"title": "M2", "due_date": "2030-03-01"})
    assert dates(wi, epic) == ("2030-01-01", "2030-03-01")
    wi.sql("UPDATE wi.timeboxes SET start_date = NULL")
    assert dates(wi, epic) == (None, "2030-03-01")
    inner = wi.create_milestone(org.system, org.api, "M2", {"due_date": "2030-04-01"})
    assert dates(wi, epic) == (None, "2030-04-01")
    wi.sql("DELETE FROM wi.timeboxes WHERE id = %s", [inner])
    assert dates(wi, epic) == (None, "2030-03-01")
    wi.delete_milestone(org.system, outer)
    assert dates(wi, epic) == (None, "2030-02-10")


def test_a_root_decides_which_types_roll_up(wi, org, new):
    epic = new("epic")
    issue = new("issue", epic)
    new("task", issue, due_date="2030-01-01")
    define = """INSERT INTO wi.work_item_widget_definitions
                (root_namespace_id, type, widget, rolled_up) VALUES (%s, %s, %s, %s)"""
    wi.sql(define, [org.acme, "issue", "start_and_due_date", True])
    wi.sql(define, [org.acme, "epic", "weight", False])
    wi.sql("SELECT wi._refresh_rollups(wi._lock_subtree(%s))", [org.acme])
    wi.update_item(org.system, epic, {"weight": 4})
    assert dates(wi, epic) == dates(wi, issue) == (None, "2030-01-01")


def test_a_change_of_type_drops_the_dates_that_were_only_inherited(wi, org, new):
    feature = new("feature", start_date="2030-01-01")
    issue = new("issue", feature, due_date="2030-02-01")
    wi.sql(
        """UPDATE wi.work_items SET type = CASE id WHEN %s THEN 'task' ELSE 'issue' END""", [issue]
    )
    assert dates(wi, feature) == ("2030-01-01", None)


def test_totals_leave_out_what_the_actor_may_not_see_but_dates_do_not(wi, org, new):
    epic = new("epic")
    new("issue", epic, weight=1, health_status="on_track")
    secret = new(
        "issue", epic, confidential=True, weight=2, health_status="at_risk", due_date="2030-01-01"
    )
    keys = ["child_count", "rolled_up_weight", "due_date", "due_date_source"]
    everything = (2, 3, "2030-01-01", {"item_id": secret, "milestone": None})
    assert read(wi, org.reporter, epic, *keys) == everything
    assert read(wi, org.guest, epic, *keys) == (1, 1, "2030-01-01", None)
    assert wi.get_item(org.guest, epic)["rolled_up_health"]["at_risk"] == 0
    wi.update_item(org.system, secret, {"assignees": [org.guest]})
    assert read(wi, org.guest, epic, *keys) == everything


def test_a_hidden_branch_is_taken_out_at_any_depth_with_all_below_it(wi, org, new):
    other = wi.create_namespace(org.system, "other")
    top = new("epic")
    middle = new("epic", top)
    issue = new("issue", middle, weight=7, state="closed")
    new("task", issue, other, weight=100)
    new("issue", new("epic", middle, other), weight=1000)
    new("task", new("issue", new("epic", top)), weight=2)
    assert (weights(wi, top), weights(wi, top, org.owner)) == ((1102, 100), (9, 7))
    counts = wi.get_item(org.owner, top)["rolled_up_counts"]
    assert {type_: n["all"] for type_, n in counts.items()} == {"epic": 2, "issue": 2, "task": 1}


def test_totals_follow_access_as_soon_as_a_namespace_moves(wi, org, new):
    epic, other = new("epic"), wi.create_namespace(org.system, "other")
    request = {"namespace_id": org.web, "type": "issue", "title": "x", "weight": 1}
    wi.create_items(org.system, [request | {"parent_id": epic}] * 101)
    new("issue", epic, org.api, weight=1000)
    wi.move_namespace(org.system, org.web, other)
    assert wi.sql("SELECT FROM wi.stale_namespaces")
    assert (weights(wi, epic, org.owner), weights(wi, epic)) == ((1000, 0), (1101, 0))
    wi.set_member(org.system, other, org.owner, "guest")
    assert weights(wi, epic, org.owner) == (1101, 0)


def test_a_leafs_update_reads_as_much_among_many_siblings_as_alone(wi, org, new, connect):
    def rows_read(siblings):
        epic = new("epic", new("epic"))
        request = {"namespace_id": org.api, "type": "issue", "title": "x", "parent_id": epic}
        request |= {"weight": 1, "due_date": "2030-01-01"}
        leaf = wi.create_items(org.system, [request] * siblings)[0]
        wi.update_item(org.system, leaf, {"due_date": "2031-01-01"})
        session = connect("read committed")
        session.update_item(org.system, leaf, {"state": "closed", "weight": 2, "due_date": None})
        counts = session.sql(
            """SELECT c.relname, pg_stat_get_xact_tuples_returned(c.oid) FROM pg_class c
               WHERE c.relnamespace = 'wi'::regnamespace"""
        )
        session.commit()
        return dict(counts)

    few, many = rows_read(2), rows_read(600)
    assert few["work_item_children_due"] > 0
    assert {name: count for name, count in many.items() if count > few[name] + 20} == {}


@pytest.mark.parametrize(
    ("damage", "invariant"),
    [
        ("UPDATE wi.work_item_tallies SET total = total + 1", "rollup_counts"),
        ("UPDATE wi.work_item_rollups SET weight = 99", "rollup_sums"),
        ("UPDATE wi.work_item_children SET due_date = '2040-01-01'", "rollup_dates"),
        ("UPDATE wi.work_item_children SET completed_weight = 7", "rollup_share"),
        ("DELETE FROM wi.work_item_children WHERE weight = 3", "rollup_parent"),
        ("INSERT INTO wi.work_item_rollups VALUES (999, 0, 0, 0, 1, 0)", "rollup_orphan"),
    ],
)
def test_verify_finds_a_wrong_roll_up_and_repair_mends_it(wi, org, new, damage, invariant):
    top = new("epic")
    epic = new("epic", top)
    new("issue", epic, weight=1, due_date="2030-01-01")
    wi.reorder_child(org.system, new("issue", epic, weight=2), None)
    before = wi.get_tree(org.system, top), wi.get_item(org.system, top)
    wi.sql(damage)
    assert invariant in {row.invariant for row in wi.verify()}
    assert invariant in {row.invariant for row in wi.repair(org.system)}
    assert (wi.get_tree(org.system, top), wi.get_item(org.system, top)) == before


@pytest.mark.breaks_invariants
def test_verify_finds_pairs_that_were_written_past_the_triggers(wi, org, new):
    a = new("epic")
    b, task = new("epic", a), new("task")
    wi.sql("ALTER TABLE wi.work_items DISABLE TRIGGER USER")
    wi.sql("UPDATE wi.work_items SET parent_id = %s WHERE id IN (%s, %s)", [b, a, task])
    wi.sql("ALTER TABLE wi.work_items ENABLE TRIGGER USER")
    wi.repair(org.system)
    found = {(row.invariant, row.subject_id) for row in wi.verify()}
    assert found >= {("hierarchy_cycle", a), ("hierarchy_cycle", b), ("hierarchy_type_pair", task)}

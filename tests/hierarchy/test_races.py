"""Two writes that are each fine alone. The second must see the first, or fail with 40001."""

import pytest

from pywi import errors


def through_the_api(item, **fields):
    return lambda session: session.update_item(-1, item, fields)


def by_plain_sql(item, **fields):
    [(column, value)] = fields.items()
    query = f"UPDATE wi.work_items SET {column} = %s WHERE id = %s"
    return lambda session: session.sql(query, [value, item])


@pytest.fixture(params=[through_the_api, by_plain_sql])
def write(request):
    return request.param


@pytest.mark.parametrize("wait", [True, False], ids=["waiting", "from an old snapshot"])
def test_two_writes_that_share_no_row_cannot_close_a_cycle(new, race, write, wait):
    a, c = new("epic"), new("epic")
    b, d = new("epic", a), new("epic", c)
    with pytest.raises(errors.HierarchyRule, match="its own ancestor"):
        race(write(a, parent_id=d), write(c, parent_id=b), wait=wait)


def test_a_chain_cannot_grow_past_its_limit_at_both_ends(new, race, write):
    chain = [new("epic")]
    for _ in range(7):
        chain.append(new("epic", chain[-1]))
    with pytest.raises(errors.HierarchyRule, match="at most 9 deep"):
        race(write(chain[0], parent_id=new("epic")), write(new("epic"), parent_id=chain[-1]))


@pytest.mark.parametrize("order", [1, -1])
def test_a_parent_cannot_turn_confidential_as_it_gains_an_open_child(new, race, write, order):
    epic = new("epic")
    writes = [write(epic, confidential=True), write(new("issue"), parent_id=epic)]
    with pytest.raises(errors.HierarchyRule, match="only confidential"):
        race(*writes[::order])


def test_a_parent_and_its_child_cannot_change_type_into_a_refused_pair(new, race):
    epic = new("epic")
    issue = new("issue", epic)
    with pytest.raises(errors.HierarchyRule, match="does not allow"):
        race(by_plain_sql(epic, type="feature"), by_plain_sql(issue, type="feature"))


@pytest.mark.parametrize("order", [1, -1])
def test_a_pair_cannot_be_linked_and_made_parent_and_child_at_once(new, race, order):
    epic, issue = new("epic"), new("issue")
    writes = [lambda s: s.link_items(-1, epic, issue), lambda s: s.set_parent(-1, issue, epic)]
    with pytest.raises((errors.HierarchyRule, errors.LinkRule), match="linked"):
        race(*writes[::order])


def test_no_child_is_created_under_a_parent_that_is_being_deleted(org, new, race):
    epic = new("epic")
    with pytest.raises(errors.NotFound):
        race(
            lambda s: s.delete_item(-1, epic),
            lambda s: s.create_item(-1, org.api, "issue", "x", {"parent_id": epic}),
        )


@pytest.mark.parametrize("order", [1, -1])
def test_a_leafs_change_arrives_wherever_its_branch_is_moving(wi, new, race, write, order):
    old, target = new("epic"), new("epic")
    branch = new("epic", old)
    leaf = new("issue", branch, weight=1)
    race(*[write(branch, parent_id=target), write(leaf, weight=5)][::order])
    assert [wi.get_item(-1, id_)["rolled_up_weight"] for id_ in (old, target)] == [None, 5]


def test_two_siblings_cannot_each_leave_the_others_date_behind(wi, new, race, write):
    epic = new("epic")
    a, b = (new("issue", epic, due_date="2030-01-01") for _ in range(2))
    race(write(a, due_date=None), write(b, due_date=None))
    assert wi.get_item(-1, epic)["due_date"] is None


@pytest.mark.parametrize("order", [1, -1])
def test_a_milestones_new_date_reaches_a_child_that_is_just_taking_it(
    wi, org, new, race, write, order
):
    wi.create_milestone(-1, org.acme, "M", {"due_date": "2030-01-01"})
    epic = new("epic")
    writes = [
        write(new("issue", epic), milestone="M"),
        lambda s: s.sql("UPDATE wi.timeboxes SET due_date = '2031-01-01'"),
    ]
    race(*writes[::order])
    assert wi.get_item(-1, epic)["due_date"] == "2031-01-01"


def test_writers_of_different_trees_do_not_wait_for_each_other(new, connect):
    a, b = connect("read committed"), connect("read committed", options="-c lock_timeout=1s")
    for session, leaf in zip((a, b), [new("issue", new("epic")) for _ in range(2)], strict=True):
        assert session.update_item(-1, leaf, {"weight": 1}) == 1

import itertools

import psycopg
import pytest

from pywi import errors

INSERT = "INSERT INTO wi.work_item_links (source_id, target_id, link_type) VALUES (%s, %s, %s)"


def links(wi, actor, item):
    return [(link.link_type, link.id) for link in wi.list_links(actor, item)]


def test_a_link_is_listed_from_either_end_until_it_is_removed(wi, org, new):
    a, b, c, d = new(), new(), new(), new()
    wi.link_items(org.reporter, a, b)
    wi.link_items(org.reporter, a, c, "Blocks")
    wi.link_items(org.reporter, a, d, "is_blocked_by")

    assert links(wi, org.guest, a) == [("relates_to", b), ("blocks", c), ("is_blocked_by", d)]
    assert [links(wi, org.guest, end) for end in (b, c, d)] == [
        [("relates_to", a)],
        [("is_blocked_by", a)],
        [("blocks", a)],
    ]
    assert wi.unlink_items(org.reporter, c, a) is True
    assert wi.unlink_items(org.reporter, c, a) is False
    wi.delete_item(org.owner, d)
    assert links(wi, org.guest, a) == [("relates_to", b)]


def test_an_item_is_blocked_while_a_blocker_is_open(wi, org, new):
    blocker, item = new(), new()
    wi.link_items(org.reporter, blocker, item, "blocks")

    shown = wi.get_item(org.guest, item)
    assert shown["blocked"] is True
    assert shown["linked_items"] == [
        {
            "id": blocker,
            "link_type": "is_blocked_by",
            "reference": "acme/platform#1",
            "type": "issue",
            "title": "issue",
            "state": "opened",
        }
    ]
    assert wi.get_item(org.guest, blocker)["blocked"] is False
    wi.update_item(org.reporter, blocker, {"state": "closed"})
    assert wi.get_item(org.guest, item)["blocked"] is False


def test_a_link_to_a_hidden_item_leaves_no_trace(wi, org, new):
    secret, item = new(confidential=True), new()
    before = wi.get_item(org.guest, item)
    wi.link_items(org.reporter, secret, item, "blocks")

    assert wi.list_links(org.guest, item) == []
    assert wi.get_item(org.guest, item) == before


def test_linking_needs_reporter_at_the_source_and_a_readable_target(wi, org, new):
    public = new(
        namespace=wi.create_namespace(org.system, "oss", "group", {"visibility": "public"})
    )
    private = new(namespace=wi.create_namespace(org.system, "other"))
    item = new()

    wi.link_items(org.reporter, item, public)
    with pytest.raises(errors.Forbidden):
        wi.unlink_items(org.reporter, public, item)
    with pytest.raises(errors.Forbidden):
        wi.link_items(org.guest, item, new())
    with pytest.raises(errors.NotFound):
        wi.link_items(org.reporter, item, private)


@pytest.mark.parametrize("link_type", ["parent", "", None])
def test_an_unknown_link_type_is_refused(wi, org, new, link_type):
    with pytest.raises(errors.InvalidArgument, match="link_type"):
        wi.link_items(org.reporter, new(), new(), link_type)


def test_a_pair_has_one_link_and_an_item_none_to_itself(wi, org, new):
    a, b = new(), new()
    wi.link_items(org.reporter, a, b)

    for ends, link_type in itertools.product([(a, b), (b, a)], ["relates_to", "blocks"]):
        with pytest.raises(errors.AlreadyExists):
            wi.link_items(org.reporter, *ends, link_type)
        with pytest.raises(psycopg.errors.UniqueViolation):
            wi.sql(INSERT, [*ends, link_type])
    with pytest.raises(errors.LinkRule, match="itself"):
        wi.link_items(org.reporter, a, a)
    with pytest.raises(psycopg.errors.CheckViolation):
        wi.sql(INSERT, [a, a, "relates_to"])


def test_exactly_the_built_in_pairs_of_types_can_be_linked(wi, org, new):
    work, goals = ["epic", "feature", "issue", "task", "incident"], ["objective", "key_result"]
    types = [*work, *goals, "ticket", "test_case", "requirement"]
    sources, targets = {t: new(t) for t in types}, {t: new(t) for t in types}

    linked = set()
    for source, target, link_type in itertools.product(types, types, ["relates_to", "blocks"]):
        try:
            wi.link_items(org.reporter, sources[source], targets[target], link_type)
        except errors.LinkRule:
            continue
        linked.add((source, link_type, target))
        wi.unlink_items(org.reporter, sources[source], targets[target])

    assert linked == {
        *itertools.product(work + goals, ["relates_to"], work + goals),
        *itertools.product(work, ["blocks"], work + goals),
        *itertools.product(goals, ["blocks"], [*goals, "incident"]),
    }


def test_the_root_of_the_source_supplies_the_restrictions(wi, org, new):
    other = wi.create_namespace(org.system, "other")
    wi.sql(
        """INSERT INTO wi.work_item_related_link_restrictions
               (root_namespace_id, source_type, target_type, link_type)
           VALUES (%s, 'ticket', 'issue', 'relates_to')""",
        [org.acme],
    )

    wi.link_items(org.system, new("ticket"), new(namespace=other))
    wi.link_items(org.system, new(), new("ticket", namespace=other))
    with pytest.raises(errors.LinkRule, match=r"\(ticket\) may not relate to item \d+ \(issue\)"):
        wi.link_items(org.system, new("ticket", namespace=other), new())


def test_a_parent_and_its_child_cannot_be_linked_but_a_grandchild_can(wi, org, new):
    epic, issue, task = new("epic"), new(), new("task")
    for child, parent in [(issue, epic), (task, issue)]:
        wi.sql("UPDATE wi.work_items SET parent_id = %s WHERE id = %s", [parent, child])

    wi.link_items(org.reporter, task, epic)
    for ends in [(epic, issue), (issue, epic)]:
        with pytest.raises(errors.LinkRule, match=f"item {epic} is the parent of item {issue}"):
            wi.link_items(org.reporter, *ends)


def test_an_item_has_at_most_100_links_counting_both_directions(wi, org, new_issues):
    hub, extra, *others = new_issues(102)
    for place, other in enumerate(others):
        wi.sql(INSERT, [hub, other, "relates_to"] if place % 2 else [other, hub, "relates_to"])

    for ends in [(hub, extra), (extra, hub)]:
        with pytest.raises(errors.LimitExceeded, match=f"item {hub} .* 100"):
            wi.link_items(org.reporter, *ends)


def test_a_cycle_of_blocks_is_refused_and_one_of_relates_to_is_not(wi, org, new):
    a, b, c = new(), new(), new()
    wi.link_items(org.reporter, a, b, "blocks")
    wi.link_items(org.reporter, b, c, "blocks")

    with pytest.raises(errors.LinkRule, match=f"{a} blocks {b} blocks {c} blocks {a}$"):
        wi.link_items(org.reporter, c, a, "blocks")
    with pytest.raises(errors.LinkRule, match="cycle"):
        wi.link_items(org.reporter, a, c, "is_blocked_by")
    wi.link_items(org.reporter, c, a)
    with pytest.raises(errors.LinkRule, match="cycle"):
        wi.sql("UPDATE wi.work_item_links SET link_type = 'blocks'")


def test_a_refused_cycle_names_only_visible_items(wi, org, new):
    other = wi.create_namespace(org.system, "other")
    chain = [new(), new(namespace=other), new(namespace=other), new()]
    for source, target in itertools.pairwise(chain):
        wi.link_items(org.system, source, target, "blocks")

    with pytest.raises(errors.LinkRule) as refusal:
        wi.link_items(org.reporter, chain[-1], chain[0], "blocks")
    assert str(refusal.value).endswith(
        f": {chain[0]} blocks ... blocks {chain[3]} blocks {chain[0]}"
    )


def test_a_graph_with_very_many_paths_loads_in_one_statement_and_cannot_be_closed(
    wi, org, new_issues
):
    ids = new_issues(300)
    wi.sql(
        """INSERT INTO wi.work_item_links (source_id, target_id, link_type)
           SELECT a, b, 'blocks' FROM unnest(%(ids)s::bigint[]) a, unnest(%(ids)s::bigint[]) b
           WHERE a - b BETWEEN 1 AND 3""",
        {"ids": ids},
    )

    with pytest.raises(errors.LinkRule, match="cycle"):
        wi.link_items(org.reporter, ids[0], ids[-1], "blocks")
    wi.link_items(org.reporter, ids[-1], ids[0], "blocks")


def test_plain_sql_cannot_change_a_type_against_a_link(wi, org, new):
    source, target = new(), new()
    wi.link_items(org.reporter, source, target)

    for end in (source, target):
        with pytest.raises(errors.LinkRule):
            wi.sql("UPDATE wi.work_items SET type = 'ticket', status = NULL WHERE id = %s", [end])


@pytest.mark.breaks_invariants
def test_verify_finds_links_that_were_written_past_the_triggers(wi, org, new):
    a, b, c, ticket, task = new(), new(), new(), new("ticket"), new("task")
    wi.sql("UPDATE wi.work_items SET parent_id = %s WHERE id = %s", [b, task])
    wi.sql("ALTER TABLE wi.work_item_links DISABLE TRIGGER USER")
    for ends in [(a, b), (b, c), (c, a), (ticket, a), (b, task)]:
        wi.sql(INSERT, [*ends, "blocks"])

    assert {(v.invariant, v.subject_id) for v in wi.verify()} >= {
        *[("link_cycle", item) for item in (a, b, c)],
        ("link_restriction", ticket),
        ("link_to_parent", task),
    }


def test_linking_and_unlinking_are_in_the_history_of_both_ends(wi, org, new):
    a, b = new(), new()
    wi.link_items(org.reporter, a, b, "is_blocked_by")
    wi.unlink_items(org.owner, a, b)

    events = wi.sql(
        """SELECT work_item_id, action, actor_id, data FROM wi.work_item_events
           WHERE action LIKE '%linked' ORDER BY action, work_item_id"""
    )
    assert events == [
        (item, action, actor, {"item_id": other, "link_type": link_type})
        for action, actor in [("linked", org.reporter), ("unlinked", org.owner)]
        for item, other, link_type in [(a, b, "is_blocked_by"), (b, a, "blocks")]
    ]


def test_links_that_plain_sql_writes_are_in_the_history(wi, org, new):
    source, target = new(), new()
    wi.sql(
        """INSERT INTO wi.work_item_links (source_id, target_id, link_type)
           VALUES (%s, %s, 'blocks')""",
        [source, target],
    )
    for _ in range(2):
        wi.sql("UPDATE wi.work_item_links SET link_type = 'relates_to'")
    wi.unlink_items(org.reporter, source, target)
    entries = wi.item_history(org.guest, target)[1:]
    assert [(e.action, e.data["link_type"], e.actor_id) for e in entries] == [
        ("linked", "is_blocked_by", None),
        ("unlinked", "is_blocked_by", None),
        ("linked", "relates_to", None),
        ("unlinked", "relates_to", org.reporter),
    ]

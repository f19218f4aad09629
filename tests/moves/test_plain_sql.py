import random

import pytest

from pywi import errors
from tests.support.maintenance import catch_up
from tests.support.moves import fill, lagging, paths


def test_a_plain_update_of_the_parent_is_a_move(wi, org, globex, connect, isolation):
    wi.create_label(org.owner, org.acme, "bug")
    items = fill(wi, org.api, labels=["bug"])
    dba = connect(isolation)
    dba.sql("UPDATE wi.namespaces SET parent_id = %s WHERE id = %s", [globex, org.platform])
    dba.commit()
    assert wi.item_id(org.owner, "acme/platform/api#1") == items[0]
    assert wi.item_id(org.owner, "globex/platform/api#1") == items[0]
    assert wi.value("SELECT items_behind FROM wi.move_backlog") == len(items)


def test_one_statement_can_turn_a_tree_upside_down(wi, org):
    fill(wi, org.acme, 2)
    wi.sql(
        "UPDATE wi.namespaces SET parent_id = CASE id WHEN %(top)s THEN %(below)s END"
        " WHERE id IN (%(top)s, %(below)s)",
        {"top": org.acme, "below": org.platform},
    )
    assert paths(wi) == ["platform", "platform/acme", "platform/api", "platform/web"]
    assert lagging(wi) == []


def test_one_statement_can_change_every_slug_and_visibility(wi, org):
    wi.sql("UPDATE wi.namespaces SET slug = slug || '2', visibility = 'public'")
    assert wi.namespace_id(None, "acme2/platform2/api2") == org.api


@pytest.mark.parametrize(
    "change",
    [
        "parent_id = (SELECT id FROM wi.namespaces WHERE slug = 'api')",
        "parent_id = id",
        "visibility = 'public'",
        "kind = 'project'",
        "path = 'elsewhere'",
        "traversal_ids = ARRAY[id]",
        "root_id = id",
    ],
)
def test_a_plain_update_cannot_break_the_tree(wi, org, change):
    with pytest.raises(errors.NamespaceRule):
        wi.sql(f"UPDATE wi.namespaces SET {change} WHERE id = %s", [org.platform])


def test_random_moves_of_several_groups_at_once_match_a_model(wi, org):
    rng = random.Random(5)
    names = {wi.create_namespace(org.system, f"g{n}"): f"g{n}" for n in range(8)}
    parents = dict.fromkeys(names)
    for group in names:
        fill(wi, group, 30, labels=[f"shared {group % 2}"])

    def path(group, parents, depth=0):
        if depth > len(names):
            raise RecursionError
        above = parents[group]
        return (
            names[group] if above is None else f"{path(above, parents, depth + 1)}/{names[group]}"
        )

    for _ in range(30):
        moves = {group: rng.choice([None, *names]) for group in rng.sample(list(names), 2)}
        statement = (
            "UPDATE wi.namespaces n SET parent_id = m.parent"
            " FROM unnest(%s::bigint[], %s::bigint[]) m (id, parent) WHERE n.id = m.id"
        )
        try:
            expected = sorted(path(group, parents | moves) for group in names)
        except RecursionError:
            with pytest.raises(errors.NamespaceRule):
                wi.sql(statement, [list(moves), list(moves.values())])
            continue
        wi.sql(statement, [list(moves), list(moves.values())])
        parents |= moves
        assert paths(wi)[4:] == expected
        assert wi.verify() == []
    catch_up(wi)
    assert lagging(wi) == []

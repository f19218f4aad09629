"""Lists and counts over random trees, actors, filters and sorts equal the plain answer."""

from collections import Counter

import pytest

from pywi import errors
from tests.support.forest import WORDS, plant, readable
from tests.support.list_model import (
    SORTS,
    in_scope,
    matches,
    ordered,
    random_filter,
    simple_filter,
)
from tests.support.organisation import SYSTEM


def check_one_list(wi, forest, seen, filter):
    """Compares up to four pages, and returns the plans that answered them."""
    rng = forest.rng
    actor = rng.choice([SYSTEM, SYSTEM, *forest.actors])
    place = rng.choice(
        rng.choice([forest.groups[:8]] * 3 + [forest.groups, forest.namespaces, [None]])
    )
    namespace = place and place.id
    if namespace and rng.random() < 0.05:
        filter = filter | {"descendants": False}
    sort, size = rng.choice(SORTS[:7] + SORTS), rng.choice([1, 3, 7, 20, 100, 1000])
    expected = [item for item in in_scope(seen[actor], namespace, filter) if matches(item, filter)]
    expected = [item.id for item in ordered(expected, sort)]
    case = (actor, namespace, filter, sort, size)

    try:
        assert wi.count_items(actor, namespace, filter) == len(expected), case
    except errors.NotFound:
        assert not in_scope(seen[actor], namespace, {}), case
        return []
    after = None
    for start in range(0, 4 * size, size):
        page = wi.list_items(*case, after)
        assert [row.id for row in page] == expected[start : start + size], (case, after)
        if not page:
            break
        after = page[-1].cursor
    return [step.plan for step in wi.explain_list(*case) if step.complete]


def check_lists(wi, forest, rounds):
    wi.sql("SET TimeZone = 'UTC'")
    seen = {actor: readable(wi, actor) for actor in forest.actors}
    plans = Counter()
    for _ in range(rounds):
        plans.update(check_one_list(wi, forest, seen, simple_filter(forest.rng)))
        plans.update(check_one_list(wi, forest, seen, random_filter(forest.rng, forest.users)))
    for _ in range(rounds // 10):
        search = {"search": " ".join(forest.rng.sample(WORDS[3:], 2))}
        plans.update(check_one_list(wi, forest, seen, search))
    return set(plans)


@pytest.mark.parametrize("seed", range(3))
def test_small_trees(wi, seed):
    assert check_lists(wi, plant(wi, seed, namespaces=14, items=250), rounds=60)


def test_a_tree_larger_than_the_budgets_uses_every_plan(wi):
    plans = check_lists(wi, plant(wi, 10, namespaces=90, items=7000), rounds=300)

    assert plans >= {
        *("probe_root", "probe_namespace", "calendar", "merge_namespaces", "read_root"),
        *("by_facet", "by_facet_namespaces", "probe_facet", "probe_facet_namespace"),
        *("by_words", "by_candidates"),
    }


def test_trees_whose_items_lag_behind_moves(wi):
    forest = plant(wi, 20, namespaces=50, items=3000)
    wi.sql("UPDATE wi.namespaces SET visibility = 'private'")
    for _ in range(3):
        for _ in range(4):
            group, target = forest.rng.sample(forest.groups[:10], 2)
            try:
                wi.move_namespace(SYSTEM, group.id, forest.rng.choice([target.id, target.id, None]))
            except errors.NamespaceRule:
                continue
        wi.maintain()
        assert wi.value("SELECT count(*) FROM wi.stale_namespaces") > 0
        check_lists(wi, forest, rounds=50)

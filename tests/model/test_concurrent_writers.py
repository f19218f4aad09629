"""Many connections call random writers on a few items. Whatever the interleaving, a call ends in a
result, a refusal in class WI or (above READ COMMITTED) 40001, and the invariants hold."""

import os
import random
from collections import Counter

import psycopg

from tests.support import together

CALLS = int(os.environ.get("PYWI_MODEL_RUNS", "6")) * 5
TYPES = ["epic", "epic", "feature", "issue", "issue", "issue", "task", "task", "incident"]


def random_call(draw, items, namespaces):
    item, other = draw.sample(items, 2)
    root, group, project, other_root = namespaces
    namespace = draw.choice(namespaces)
    fields = draw.choice(
        [
            {"state": draw.choice(["opened", "closed"])},
            {"weight": draw.randrange(9), "due_date": f"2026-0{draw.randint(1, 9)}-01"},
            {"labels": draw.sample("abcdef", 2)},
        ]
    )
    return draw.choice(
        [
            ("create_item", namespace, draw.choice(TYPES), "Title", {"parent_id": other}),
            ("update_item", item, fields),
            ("bulk_update_items", draw.sample(items, 3), fields),
            ("set_parent", item, other),
            ("set_parent", item, draw.choice([None, other])),
            ("link_items", item, other, "blocks"),
            ("unlink_items", item, other),
            ("convert_item", item, draw.choice(TYPES)),
            ("move_item", item, namespace),
            ("clone_item", item, namespace),
            ("promote_item", item),
            ("mark_duplicate", item, other),
            ("rank_item", item, other),
            ("create_note", item, "Text"),
            draw.choice(
                [
                    ("move_namespace", project, draw.choice([root, group, other_root])),
                    ("update_type", root, "issue", {"add_widgets": ["weight"]}),
                    ("update_type", root, "issue", {"remove_widgets": ["weight"]}),
                ]
            ),
            ("delete_item", draw.choice(items[len(TYPES) :] or [0])),
        ]
    )


def test_random_writers_neither_deadlock_nor_break_an_invariant(wi, org, connect, isolation):
    other_root = wi.create_namespace(org.system, "other")
    namespaces = [org.acme, org.platform, org.api, other_root]
    items = [wi.create_item(org.system, org.platform, type_, "Title") for type_ in TYPES]

    def in_play():
        return items[: len(TYPES)] + items[len(TYPES) :][-4:]

    def writer(session, draw):
        outcomes = []
        for _ in range(CALLS):
            function, *arguments = random_call(draw, in_play(), namespaces)
            try:
                result = session.call(function, org.system, *arguments)
                draw.choice([session.commit] * 5 + [session.rollback])()
            except psycopg.Error as error:
                session.rollback()
                expected = error.sqlstate.startswith("WI") or (
                    error.sqlstate == "40001" and isolation != "read committed"
                )
                outcomes.append("refused" if expected else f"{function}: {error}")
            else:
                outcomes.append("done")
                if function in ("create_item", "clone_item", "promote_item"):
                    items.append(result)
        return outcomes

    sessions = [(connect(isolation), random.Random(seed)) for seed in range(8)]
    results = together(*[lambda pair=pair: writer(*pair) for pair in sessions])

    outcomes = Counter(outcome for outcomes in results for outcome in outcomes)
    assert outcomes.keys() == {"done", "refused"}, "\n".join(outcomes)
    stored = wi.value("SELECT count(*) FROM wi.work_items")
    assert sum(wi.count_items(org.system, root) for root in (org.acme, other_root)) == stored

"""Random writes, after each of which the roll-ups must equal a plain recursion over the rows."""

import random
from collections import Counter
from contextlib import suppress
from datetime import date, timedelta

import pytest

from pywi import errors
from tests.support import together

ROWS = """
    SELECT i.id, i.parent_id, i.type, i.state::text, i.confidential, i.weight, i.due_date,
           i.health_status::text AS health, i.inherited_due_date, m.due_date AS milestone_due
    FROM wi.work_items i LEFT JOIN wi.timeboxes m ON m.title = i.milestone ORDER BY i.id
"""
PARENT_TYPES = {"epic": "epic", "issue": "epic", "task": "issue"}


class Model:
    def __init__(self, rows):
        self.rows = rows

    def children(self, row):
        return [child for child in self.rows if child.parent_id == row.id]

    def below(self, row):
        return [each for child in self.children(row) for each in [child, *self.below(child)]]

    def weights(self, row):
        shares = []
        for child in self.children(row):
            total, completed = self.weights(child)
            total = child.weight if total is None else total
            if total is not None:
                shares.append((total, total if child.state == "closed" else completed or 0))
        return tuple(map(sum, zip(*shares, strict=True))) or (None, None)

    def due(self, row):
        fixed = None if row.inherited_due_date else row.due_date
        if fixed or row.type != "epic":
            return fixed
        days = [day for c in self.children(row) for day in (self.due(c), c.milestone_due) if day]
        return max(days, default=None)


def check(wi, org):
    rows = wi.sql(ROWS)
    whole = Model(rows)
    assert [row.due_date for row in rows] == [whole.due(row) for row in rows]
    for actor, model in [
        (org.reporter, whole),
        (org.guest, Model([row for row in rows if not row.confidential])),
    ]:
        for row in filter(whole.children, model.rows):
            found, below = wi.get_rollups(actor, row.id), model.below(row)
            weights = found["rolled_up_weight"], found["rolled_up_completed_weight"]
            [top] = wi.get_tree(actor, row.id, 0)
            assert weights == model.weights(row)
            assert weights == (top.rolled_up_weight, top.rolled_up_completed_weight)
            assert found["child_count"] == len(model.children(row))
            assert top.opened_descendants + top.closed_descendants == len(below)
            assert Counter(found["rolled_up_health"]) == Counter(
                each.health for each in below if each.health and each.state == "opened"
            )
            assert Counter((each.type, each.state) for each in below) == Counter(
                {
                    (type_, state): counts[state]
                    for type_, counts in found["rolled_up_counts"].items()
                    for state in ("opened", "closed")
                }
            )


def write_something(wi, org, chance, plain):
    rows = wi.sql(ROWS)
    row = chance.choice(rows)

    def parent_for(type_):
        return chance.choice([None] + [r.id for r in rows if r.type == PARENT_TYPES[type_]] * 3)

    def fields_for(type_):
        fields = {
            "parent_id": parent_for(type_),
            "state": chance.choice(["opened", "closed"]),
            "due_date": chance.choice([None, date(2030, 1, 1) + timedelta(chance.randrange(60))]),
            "milestone": chance.choice([None, None, "M"]),
        }
        if type_ != "epic":
            fields["weight"] = chance.choice([None, 0, 1, 5])
            fields["confidential"] = chance.random() < 0.3
        if type_ != "task":
            fields["health_status"] = chance.choice([None, "on_track", "at_risk"])
        return {key: value for key, value in fields.items() if chance.random() < 0.6}

    dice = chance.random()
    with suppress(errors.HierarchyRule, errors.NotFound):
        if dice < 0.2:
            type_ = chance.choice(list(PARENT_TYPES))
            wi.create_item(org.system, org.platform, type_, "x", fields_for(type_))
        elif dice < 0.25:
            wi.delete_item(org.system, row.id)
        elif dice < 0.3:
            day = date(2030, 1, 1) + timedelta(chance.randrange(90))
            wi.update_milestone(org.system, org.milestone, {"due_date": day})
        elif dice < 0.55 and plain:
            some = chance.sample(rows, 4)
            wi.sql(
                """UPDATE wi.work_items i SET parent_id = v.parent_id, state = 'opened'
                   FROM unnest(%s::bigint[], %s::bigint[]) v (id, parent_id) WHERE i.id = v.id""",
                [[r.id for r in some], [parent_for(r.type) for r in some]],
            )
        else:
            wi.update_item(org.system, row.id, fields_for(row.type))


@pytest.fixture(autouse=True)
def forest(wi, org, new):
    org.milestone = wi.create_milestone(org.system, org.acme, "M")
    for type_ in list(PARENT_TYPES) * 4:
        new(type_)


@pytest.mark.parametrize("seed", [1, 2])
def test_roll_ups_are_exact_after_every_write(wi, org, seed):
    chance = random.Random(seed)
    for _ in range(60):
        write_something(wi, org, chance, plain=True)
        check(wi, org)


def test_roll_ups_are_exact_after_many_writers_none_of_which_deadlocks(wi, org, connect):
    def writer(seed):
        session, chance = connect(), random.Random(seed)
        return lambda: [write_something(session, org, chance, plain=False) for _ in range(40)]

    together(*map(writer, range(6)))
    check(wi, org)

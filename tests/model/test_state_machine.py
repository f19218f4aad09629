"""Drives the writers at random, beside a model that says what each call must do or refuse.

The run is seeded and short. For a longer one: PYWI_MODEL_RUNS=200 pytest tests/model
"""

import copy
import os
from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, note, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from pywi import errors
from tests.model.model import BLANK, STATES, WIDGETS, Item, Model, Refused, require
from tests.support.organisation import SYSTEM

NEW = "the id that the call returns"
MOST_ITEMS = 14
FIELDS = {
    "state": ["opened", "closed"],
    "confidential": [False, True],
    "labels": [[], ["bug"], ["bug", "p::1"], ["p::2"]],
    "milestone": [None, "v1", "local"],
    "due_date": [None, "2026-03-01", "2026-12-01"],
    "health_status": [None, "at_risk"],
    "weight": [None, 0, 3, 5],
    "status": [None, *STATES],
    "progress": [0, 35, 100],
    "custom": [{"Cost": 1}, {"Cost": 2}],
}


class Tracker(RuleBasedStateMachine):
    def __init__(self, wi, actor, guest, outcomes):
        super().__init__()
        self.wi, self.actor, self.guest, self.outcomes = wi, actor, guest, outcomes
        self.model, self.ids = Model(), {}
        for name in self.model.parents:
            kind = "project" if name in self.model.projects else "group"
            self.ids[name] = wi.create_namespace(SYSTEM, self.model.path(name), kind)
        self.roots = [self.ids["a"], self.ids["b"]]
        self.v1 = []
        for root in self.roots:
            wi.set_member(SYSTEM, root, actor, "owner")
            wi.set_member(SYSTEM, root, guest, "guest")
            wi.create_custom_field(actor, root, "Cost", "number", {"types": ["issue"]})
            self.v1.append(wi.create_milestone(actor, root, "v1", {"due_date": "2026-06-01"}))
        wi.create_milestone(actor, self.ids["q"], "local", {"due_date": "2026-09-01"})

    def teardown(self):
        for root in self.roots:
            self.wi.delete_namespace(SYSTEM, root, True)

    def step(self, function, calls, change):
        """Makes the calls in one transaction. The model says whether they must be refused."""
        note(f"{function}: {calls}")
        try:
            trial = copy.deepcopy(self.model)
            change(trial, NEW)
            trial.settle()
        except Refused:
            self.outcomes[function, "refused"] += 1
            with pytest.raises(errors.EngineError):
                self.call(function, calls)
        else:
            self.outcomes[function, "done"] += 1
            change(self.model, self.call(function, calls))
            self.model.settle()

    def call(self, function, calls):
        with self.wi.connection.transaction():
            return [self.wi.call(function, self.actor, *arguments) for arguments in calls][-1]

    def configure(self, function, arguments, change):
        self.step(function, [[root, *arguments] for root in self.roots], lambda m, _: change(m))

    def item(self, *types):
        """Any item; most often one of the types, if there is one."""
        fitting = [id_ for id_, item in self.model.items.items() if item.type in types]
        return self.random.choice(
            fitting if fitting and self.random.random() < 0.85 else [*self.model.items]
        )

    def parent_for(self, type_):
        return self.item(*(p for p, child in self.model.hierarchy if child == type_))

    def namespace(self):
        return self.random.choice([*self.ids])

    def fields(self, item_type):
        choices = FIELDS | {"assignees": [[], [self.guest]]}
        probe = Item(item_type, "a")
        usable = [n for n in choices if n not in BLANK or self.model.holds(probe, n)]
        names = self.random.sample(usable if self.random.random() < 0.9 else [*choices], 2)
        return {name: self.random.choice(choices[name]) for name in names}

    def create(self, type_, namespace):
        fields = self.fields(type_)
        if self.model.items and self.random.random() < 0.7:
            fields["parent_id"] = self.parent_for(type_)
        self.step(
            "create_item",
            [[self.ids[namespace], type_, "Title", fields]],
            lambda m, id_: m.create(id_, type_, namespace, fields),
        )

    @initialize(random=st.randoms(use_true_random=True))
    def start_with_a_few_trees(self, random):
        # Hypothesis picks the rules. Its own draws repeat too often to make good arguments.
        self.random = random
        first = [
            {"namespace_id": self.ids[root], "type": "epic", "title": "Title"} for root in "ab"
        ]
        for root, id_ in zip("ab", self.wi.create_items(self.actor, first), strict=True):
            self.model.create(id_, "epic", root, {})
        for type_ in [
            "epic",
            "feature",
            *["issue", "task"] * 2,
            "objective",
            "key_result",
            "requirement",
        ]:
            self.create(type_, self.random.choice("abg" if type_ == "epic" else "gpqr"))

    @precondition(lambda self: len(self.model.items) < MOST_ITEMS)
    @rule()
    def create_item(self):
        self.create(self.random.choice([*WIDGETS]), self.namespace())

    @rule()
    def update_item(self):
        id_ = self.item()
        fields = self.fields(self.model.items[id_].type)
        self.step("update_item", [[id_, fields]], lambda m, _: m.update(id_, fields))

    @rule()
    def update_items(self):
        edits = {}
        for id_ in [self.item() for _ in range(3)]:
            type_ = self.model.items[id_].type
            reparent = {"parent_id": self.parent_for(type_)}
            edits[id_] = reparent if self.random.random() < 0.25 else self.fields(type_)
        self.step(
            "update_items",
            [[[{"id": id_} | fields for id_, fields in edits.items()]]],
            lambda m, _: [m.update(*edit) for edit in edits.items()],
        )

    @rule()
    def bulk_update_items(self):
        ids = [*dict.fromkeys(self.item("issue", "task") for _ in range(3))]
        fields = self.fields("task")
        self.step(
            "bulk_update_items", [[ids, fields]], lambda m, _: [m.update(i, fields) for i in ids]
        )

    @rule()
    def set_parent(self):
        id_ = self.item("task", "issue", "epic", "feature", "key_result")
        parent = self.parent_for(self.model.items[id_].type)
        fields = {"parent_id": parent if self.random.random() < 0.85 else None}
        self.step("set_parent", [[id_, fields["parent_id"]]], lambda m, _: m.update(id_, fields))

    @precondition(lambda self: len(self.model.items) > 4)
    @rule()
    def delete_item(self):
        id_ = self.item()
        self.step("delete_item", [[id_]], lambda m, _: m.delete(id_))

    @rule()
    def link_items(self):
        for _ in range(3):
            link = self.item(), self.item(), self.random.choice(["blocks", "relates_to"])
            self.step("link_items", [link], lambda m, _, link=link: m.link(*link))

    @precondition(lambda self: self.model.links)
    @rule()
    def unlink_items(self):
        pair = self.random.sample(self.random.choice([*self.model.links]), 2)
        self.step("unlink_items", [pair], lambda m, _: m.unlink(*pair))

    @rule()
    def convert_item(self):
        id_ = self.item()
        was = self.model.items[id_].type
        for type_ in [*self.random.sample([*WIDGETS], 3), *self.random.choice([[], [was]])]:
            self.step("convert_item", [[id_, type_]], lambda m, _, t=type_: m.convert(id_, t))
            self.compare(id_)

    @rule()
    def move_item(self):
        id_, target = self.item(), self.namespace()
        self.step("move_item", [[id_, self.ids[target]]], lambda m, _: m.move(id_, target))

    @precondition(lambda self: len(self.model.items) < MOST_ITEMS)
    @rule()
    def clone_item(self):
        id_, target = self.item(), self.namespace()
        self.step(
            "clone_item",
            [[id_, self.ids[target]]],
            lambda m, clone: m.copy(clone, id_, m.items[id_].type, target),
        )

    @precondition(lambda self: len(self.model.items) < MOST_ITEMS)
    @rule()
    def promote_item(self):
        id_ = self.item("issue")
        self.step("promote_item", [[id_]], lambda m, epic: m.promote(epic, id_))

    @rule()
    def mark_duplicate(self):
        pair = self.item(), self.item()
        self.step("mark_duplicate", [pair], lambda m, _: m.mark_duplicate(*pair))

    @rule()
    def reorder(self):
        """Rank and the order of children, each against a list."""
        root, parent = self.random.choice(self.roots), self.item("epic")
        for function, rows in [
            ("rank_item", lambda: self.wi.list_items(self.actor, root, {}, "rank")),
            ("reorder_child", lambda: self.wi.list_children(self.actor, parent)),
        ]:
            if order := [row.id for row in rows()]:
                id_ = order.pop(self.random.randrange(len(order)))
                place = self.random.randint(0, len(order))
                self.step(function, [[id_, [None, *order][place]]], lambda m, _: None)
                assert [row.id for row in rows()] == [*order[:place], id_, *order[place:]]

    @rule()
    def collaborate(self):
        id_, body, emoji = (
            self.item(),
            str(self.random.random()),
            self.random.choice(["tada", "eyes"]),
        )

        def log_time(model, _):
            require("time_tracking" in model.widgets[model.items[id_].type])
            model.items[id_].seconds += 60

        def report(model, _):
            require("test_reports" in model.widgets[model.items[id_].type])

        self.step("create_note", [[id_, body]], lambda m, _: m.items[id_].notes.append(body))
        self.step("set_reaction", [[id_, emoji]], lambda m, _: m.items[id_].reactions.add(emoji))
        self.step("log_time", [[id_, 60]], log_time)
        self.step("add_test_report", [[id_, "passed"]], report)
        self.step("set_subscription", [[id_, self.random.random() < 0.5]], lambda m, _: None)
        self.step("add_todo", [[id_]], lambda m, _: None)

    @precondition(lambda self: any(item.notes for item in self.model.items.values()))
    @rule()
    def edit_what_hangs_off_an_item(self):
        id_ = self.random.choice([i for i, item in self.model.items.items() if item.notes])
        last = self.wi.list_notes(self.actor, id_)[-1].id
        self.step("update_note", [[last, "Edited"]], lambda m, _: None)
        self.step("delete_note", [[last]], lambda m, _: m.items[id_].notes.pop())
        self.step(
            "set_reaction",
            [[id_, "tada", False]],
            lambda m, _: m.items[id_].reactions.discard("tada"),
        )
        self.step("complete_todos", [[id_]], lambda m, _: None)

    @rule()
    def delete_a_label(self):
        """Every definition of it, so also hidden values must lose it."""
        title = self.random.choice(["bug", "p::1"])
        if ids := self.wi.column("SELECT id FROM wi.labels WHERE title = %s", [title]):
            self.step("delete_label", [[id_] for id_ in ids], lambda m, _: m.delete_label(title))

    @rule()
    def set_member(self):
        role = self.random.choice(["guest", "reporter", None])
        self.configure("set_member", [self.guest, role], lambda m: setattr(m, "guest_role", role))

    @rule()
    def move_namespace(self):
        name, parent = self.random.choice(
            [("g", "a"), ("g", "b"), ("p", "g"), ("p", "b"), ("r", "g")]
        )
        self.step(
            "move_namespace",
            [[self.ids[name], self.ids[parent]]],
            lambda m, _: m.parents.update({name: parent}),
        )
        self.wi.maintain()

    @rule()
    def update_milestone(self):
        due = self.random.choice(["2026-01-15", "2027-01-15"])
        calls = [[id_, {"due_date": due}] for id_ in self.v1]
        self.step("update_milestone", calls, lambda m, _: m.milestones.update(v1=due))

    @rule()
    def switch_a_widget(self):
        type_ = self.random.choice(["issue", "task", "incident"])
        widget = self.random.choice(
            ["labels", "milestone", "weight", "status", "start_and_due_date"]
        )
        key = "remove_widgets" if widget in self.model.widgets[type_] else "add_widgets"
        self.configure(
            "update_type",
            [type_, {key: [widget]}],
            lambda m: m.widgets[type_].symmetric_difference_update([widget]),
        )

    @rule()
    def change_a_hierarchy_rule(self):
        pair = self.random.choice([("epic", "incident"), ("issue", "task"), ("feature", "issue")])
        if pair in self.model.hierarchy and self.random.random() < 0.4:
            self.configure("delete_hierarchy_restriction", pair, lambda m: m.hierarchy.pop(pair))
            return
        cross = self.random.random() < 0.5
        self.configure(
            "set_hierarchy_restriction",
            [*pair, {"cross_hierarchy_enabled": cross}],
            lambda m: m.hierarchy.update({pair: cross}),
        )

    @rule()
    def change_a_link_rule(self):
        rule_ = (
            *self.random.choice([("issue", "issue"), ("epic", "task"), ("ticket", "issue")]),
            "blocks",
        )
        verb = "delete" if rule_ in self.model.link_rules else "set"
        self.configure(
            f"{verb}_link_restriction",
            rule_,
            lambda m: m.link_rules.symmetric_difference_update([rule_]),
        )

    @rule()
    def apply_the_other_roots_scheme(self):
        """The roots are configured alike, so it must leave every item as it is."""
        scheme = self.wi.export_scheme(self.actor, self.roots[0])
        self.step("apply_scheme", [[self.roots[1], scheme]], lambda m, _: None)

    @rule()
    def read_what_hangs_off_items(self):
        for id_, item in self.model.items.items():
            assert [note.body for note in self.wi.list_notes(self.actor, id_)] == item.notes
            assert {row.emoji for row in self.wi.list_reactions(self.actor, id_)} == item.reactions
            if "time_tracking" in self.model.widgets[item.type]:
                logs = self.wi.list_time_logs(self.actor, id_)
                assert sum(log.seconds for log in logs) == item.seconds
            for namespace, number in item.references:
                assert self.wi.item_id(self.actor, f"{self.model.path(namespace)}#{number}") == id_

    def compare(self, id_):
        expected, shown = self.model.shown(id_), self.wi.get_item(self.actor, id_)
        shown["linked_items"] = {(link["id"], link["link_type"]) for link in shown["linked_items"]}
        shown["rolled_up_counts"] = +Counter(
            {
                (type_, state): counts[state]
                for type_, counts in shown.get("rolled_up_counts", {}).items()
                for state in ("opened", "closed")
            }
        )
        assert {key: shown[key] for key in expected} == expected
        assert not any(shown.get(name) for name in BLANK.keys() - expected.keys())

    @invariant()
    def the_engine_agrees_with_the_model(self):
        model = self.model
        for id_ in model.items:
            self.compare(id_)
        for root in "ab":
            here = {
                i: item for i, item in model.items.items() if model.path(item.namespace)[0] == root
            }
            assert self.wi.count_items(self.actor, self.ids[root]) == len(here)
        listed = self.wi.list_items(self.guest, None)
        assert {row.id for row in listed} == {i for i in model.items if model.guest_reads(i)}
        assert self.wi.verify() == []


@pytest.mark.timeout(0)
def test_any_sequence_of_writes_does_what_the_model_does(wi):
    users = wi.create_user(SYSTEM, "owner"), wi.create_user(SYSTEM, "guest")
    outcomes = Counter()
    run_state_machine_as_test(
        seed(20260101)(lambda: Tracker(wi, *users, outcomes)),
        settings=settings(
            max_examples=int(os.environ.get("PYWI_MODEL_RUNS", "6")),
            stateful_step_count=40,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )

    # A run in which everything is allowed, or everything refused, would prove little.
    for outcome, least in [("done", 25), ("refused", 8)]:
        assert len([function for function, seen in outcomes if seen == outcome]) >= least

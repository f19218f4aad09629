"""Walks the catalogue: every public function that takes an actor must deny a stranger.

Arguments are derived from their names. A new function is covered as it is, or fails here until
`World.argument` or `World.special` knows how to call it. The same call must succeed for an owner
or the system actor, so that a denial cannot come from a bad argument.
"""

import datetime
import re
from typing import NamedTuple

import psycopg
import pytest

from pywi import errors
from tests.support.organisation import SYSTEM

DAY = datetime.date(2026, 1, 1)
DENIALS = (errors.NotFound, errors.Forbidden)

# Any user may call these. They must not return anything of the tenant's.
OPEN_TO_USERS = {"get_user", "list_todos", "list_users", "user_id"}

FUNCTIONS = """
    SELECT p.proname, p.proargnames[:p.pronargs], p.pronargs - p.pronargdefaults
    FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
    WHERE n.nspname = %s AND p.proname !~ '^_' AND p.prokind = 'f'
    ORDER BY 1
"""

# These take no actor, so they must hold no tenant's items, or be for operators and the backend.
WITHOUT_ACTOR = {
    *["backlog", "feed_holders", "maintain", "system_actor", "verify"],
    *["merge_sketches", "sketch_users", "track", "unique_users"],
    *["usage_definitions", "users_in_both"],
}


class Function(NamedTuple):
    name: str
    arguments: list[str]
    required: int


class World:
    """A private root with one of everything, and arguments that refer to it."""

    def __init__(self, wi, path, text):
        self.wi, self.path = wi, path
        user = wi.create_user(SYSTEM, f"{path}-member")
        root = wi.create_namespace(SYSTEM, path, "group", {"description": text})
        group, project = (wi.create_namespace(SYSTEM, f"{path}/{slug}") for slug in "gp")
        wi.set_member(SYSTEM, root, user, "owner")
        wi.create_type(SYSTEM, root, "Spare")
        wi.update_type(SYSTEM, root, "issue", {"add_widgets": ["test_reports"]})
        wi.create_status(SYSTEM, root, "Spare", "to_do")
        wi.create_custom_field(SYSTEM, root, "Spare", "text")

        epic, other_epic = (wi.create_item(user, group, "epic", text) for _ in "12")
        fields = {"description": text, "parent_id": epic}
        item, sibling = (wi.create_item(user, project, "issue", text, fields) for _ in "12")
        self.ids = {
            "item": item,
            "sibling": sibling,
            "epic": other_epic,
            "root": root,
            "group": group,
            "namespace": project,
            "empty": wi.create_namespace(SYSTEM, f"{path}/empty"),
            "user": user,
            "label": wi.create_label(user, root, text),
            "milestone": wi.create_milestone(user, root, text),
            "iteration": wi.create_iteration(user, root, text),
            "note": wi.create_note(user, item, text),
            "time_log": wi.log_time(user, item, 60),
        }

    def argument(self, function, name):
        """Raises KeyError for a name that it does not know."""
        ids = self.ids
        if name in self.special(function):
            return self.special(function)[name]
        if name == "id":
            subject = re.search("namespace|user|label|milestone|iteration|note|time_log", function)
            return ids[subject[0] if subject else "item"]
        if name == "import_id":
            return self.wi.start_import(SYSTEM, f"{self.path}/imported", "tracker")
        return {
            **dict.fromkeys(["item_id", "source_id"], ids["item"]),
            **dict.fromkeys(["target_id", "original_id", "after_id"], ids["sibling"]),
            **dict.fromkeys(["root_id", "root_namespace_id"], ids["root"]),
            **dict.fromkeys(["type", "child_type", "source_type", "target_type"], "issue"),
            **dict.fromkeys(["title", "body", "description", "html", "source", "username"], "New"),
            **dict.fromkeys(["day", "first_day", "last_day"], DAY),
            **dict.fromkeys(["seconds", "cached_markdown_version"], 1),
            "ids": [ids["item"]],
            "namespace_id": ids["namespace"],
            "parent_id": ids["group" if "namespace" in function else "epic"],
            "user_id": ids["user"],
            "note_id": ids["note"],
            "thread_id": ids["note"],
            "path": f"{self.path}/new",
            "reference": f"{self.path}/p#1",
            "name": "New" if function.startswith(("create", "define")) else "Spare",
            "parent_type": "feature",
            "fields": {},
            "records": [],
            "category": "done",
            "days": 400,
            "emoji": "tada",
            "event": "users_creating_work_items",
            "group_by": "state",
            "kind": "text",
            "result": "passed",
            "retention": datetime.timedelta(days=400),
            "role": "guest",
            "subscribed": True,
        }[name]

    def special(self, function):
        """The arguments that a name alone does not give."""
        item, namespace = self.ids["item"], self.ids["namespace"]
        event = "users_creating_work_items"
        match function:
            case "adopted_item_id":
                self.wi.sql(
                    """INSERT INTO wi.adopted_rows
                           (source, id, work_item_id, own, iid, namespace_id)
                       VALUES ('New', %(id)s, %(id)s, true, %(id)s, %(namespace)s)
                       ON CONFLICT DO NOTHING""",
                    {"id": item, "namespace": namespace},
                )
                return {"namespace_id": namespace}
            case "create_items":
                return {"items": [{"namespace_id": namespace, "type": "issue", "title": "New"}]}
            case "update_items":
                return {"items": [{"id": item}]}
            case "create_notes":
                return {"notes": [{"item_id": item, "body": "New"}]}
            case "apply_scheme":
                return {"scheme": self.wi.export_scheme(SYSTEM, self.ids["root"])}
            case "delete_namespace":
                return {"id": self.ids["empty"]}
            case "namespace_id":
                return {"path": self.path}
            case "user_id":
                return {"username": f"{self.path}-member"}
            case "define_usage_event":
                return {"name": "new_event"}
            case "define_usage_aggregate":
                return {"name": "new_aggregate", "members": [event]}
            case "export_usage" | "usage_trend":
                return {"name": event}
            case "import_usage":
                return {"sketch": self.wi.export_usage(SYSTEM, event, DAY, DAY)}
            case "delete_usage_definition":
                self.wi.define_usage_event(SYSTEM, "spare_event")
                return {"name": "spare_event"}
        return {}


def is_reference(name):
    return name == "id" or name.endswith("_id")


def attempt(function, actor, world, own=None, foreign=None):
    """The call's result or error, rolled back. With `own`, only `foreign` refers to `world`."""
    with world.wi.connection.transaction(force_rollback=True):
        arguments = {
            name: (own if own and name != foreign else world).argument(function.name, name)
            for place, name in enumerate(function.arguments)
            if place > 0 and (place < function.required or is_reference(name))
        }
        try:
            return world.wi.call(function.name, actor, **arguments)
        except psycopg.Error as error:
            return error


@pytest.fixture
def catalogue(wi):
    return [Function(name, names or [], n) for name, names, n in wi.sql(FUNCTIONS, [wi.schema])]


@pytest.fixture
def functions(catalogue):
    return [function for function in catalogue if function.arguments[:1] == ["actor"]]


@pytest.fixture
def secret(wi):
    return World(wi, "tenant", "SECRET")


@pytest.fixture
def own(wi, secret):
    """The root of a stranger, who once was a member of the tenant and got a to-do there."""
    world = World(wi, "neighbour", "Mine")
    stranger = world.ids["user"]
    wi.set_member(SYSTEM, secret.ids["root"], stranger, "owner")
    wi.add_todo(stranger, secret.ids["item"])
    wi.set_member(SYSTEM, secret.ids["root"], stranger, None)
    return world


def faults(outcomes, expected):
    return {
        name: outcome
        for name, outcome in outcomes.items()
        if not isinstance(outcome, expected) or "SECRET" in repr(outcome)
    }


def test_every_function_takes_an_actor_first_or_is_known_to_need_none(catalogue, functions):
    assert {f.name for f in catalogue if f not in functions} - WITHOUT_ACTOR == set()
    assert len(functions) > 80


def test_the_derived_arguments_are_good_ones(functions, secret):
    refused = [
        f for f in functions if isinstance(attempt(f, secret.ids["user"], secret), Exception)
    ]
    outcomes = {f.name: attempt(f, SYSTEM, secret) for f in refused}
    assert {name: o for name, o in outcomes.items() if isinstance(o, Exception)} == {}


def test_a_stranger_and_an_anonymous_actor_are_denied(functions, secret, own):
    for actor in (own.ids["user"], None):
        outcomes = {f.name: attempt(f, actor, secret) for f in functions}
        allowed = faults(outcomes, DENIALS)
        assert {name: allowed[name] for name in allowed.keys() - OPEN_TO_USERS} == {}
        assert "SECRET" not in repr(allowed)


def test_one_foreign_id_among_a_strangers_own_is_enough_to_be_denied(functions, secret, own):
    outcomes = {
        f"{function.name}({foreign})": attempt(function, own.ids["user"], secret, own, foreign)
        for function in functions
        for foreign in function.arguments
        if is_reference(foreign) and foreign != "user_id" and function.name not in OPEN_TO_USERS
    }
    # A thread only narrows the notes of an item that is the stranger's own.
    assert faults(outcomes, DENIALS) == {"list_notes(thread_id)": []}


def test_an_unknown_actor_is_refused(functions, secret):
    for actor in (0, 10**15 + 7):
        outcomes = {f.name: attempt(f, actor, secret) for f in functions}
        assert faults(outcomes, errors.UnknownActor) == {}


def test_a_blocked_owner_can_do_nothing(wi, functions, secret):
    wi.update_user(SYSTEM, secret.ids["user"], {"blocked": True})

    outcomes = {f.name: attempt(f, secret.ids["user"], secret) for f in functions}
    assert faults(outcomes, errors.Forbidden) == {}


def test_a_new_function_that_forgets_to_authorize_would_be_found(wi, secret, own):
    wi.sql("""CREATE FUNCTION wi.peek(actor bigint, id bigint) RETURNS text LANGUAGE sql
              AS $$ SELECT i.title FROM wi.work_items i WHERE i.id = peek.id $$""")
    [peek] = [Function(*row) for row in wi.sql(FUNCTIONS, [wi.schema]) if row[0] == "peek"]

    assert faults({"peek": attempt(peek, own.ids["user"], secret)}, DENIALS) == {"peek": "SECRET"}

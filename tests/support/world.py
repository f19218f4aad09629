"""An install with some of everything in it, and a call of every reader."""

from datetime import date, timedelta

from pywi import errors
from tests.support.organisation import SYSTEM, organisation

READERS = """
    SELECT proname, proargnames[1 : pronargs - pronargdefaults] FROM pg_proc
    WHERE pronamespace = 'wi'::regnamespace AND provolatile <> 'v' AND proname !~ '^_'"""


def populate(wi):
    org = organisation(wi)
    wi.create_milestone(org.owner, org.acme, "1.0")
    fields = {"description": "障害 in Köln", "labels": ["bug"], "assignees": [org.developer]}
    org.item = wi.create_item(org.owner, org.api, "issue", "First", fields | {"milestone": "1.0"})
    org.other = wi.create_item(org.owner, org.web, "issue", "Second", {"idempotency_key": "k"})
    wi.link_items(org.owner, org.item, org.other, "blocks")
    wi.create_custom_field(org.owner, org.acme, "Team", "text")
    wi.create_status(org.owner, org.acme, "Review", "in_progress")
    wi.create_type(org.owner, org.acme, "Spike")
    epic = wi.create_item(org.owner, org.acme, "epic", "Epic")
    wi.update_item(org.owner, org.item, {"parent_id": epic, "weight": 3, "custom": {"Team": "A"}})
    wi.create_note(org.guest, org.item, "Ask @owner")
    wi.set_reaction(org.guest, org.item, "thumbsup")
    wi.log_time(org.developer, org.item, 600)
    org.requirement = wi.create_item(org.owner, org.web, "requirement", "Be fast")
    wi.add_test_report(org.owner, org.requirement, "passed")
    wi.move_item(org.owner, wi.create_item(org.owner, org.web, "issue", "Moved"), org.api)
    wi.update_item(org.developer, org.other, {"state": "closed"})
    wi.delete_item(org.owner, wi.create_item(org.owner, org.api, "task", "Gone"))
    wi.move_namespace(SYSTEM, org.web, wi.create_namespace(SYSTEM, "elsewhere"))
    wi.define_usage_event(SYSTEM, "viewed")
    wi.track("viewed", org.guest)
    wi.maintain()
    wi.track("viewed", org.owner)
    wi.sql(
        """INSERT INTO wi.adopted_rows (source, id, work_item_id, own, iid, namespace_id)
           VALUES ('epics', 7, %s, true, 7, %s)""",
        [epic, org.acme],
    )
    # An owner's changes to seeded rows, which seeding again must not undo.
    wi.sql("UPDATE wi.work_item_widget_definitions SET disabled = true WHERE widget = 'color'")
    wi.sql("UPDATE wi.work_item_types SET description = 'Ours' WHERE name = 'ticket'")
    return org


def read_everything(wi, org):
    """What each reader answers, by name. A refusal is an answer too."""
    today = date.today()
    sketch = wi.export_usage(SYSTEM, "viewed", today - timedelta(1), today + timedelta(1))
    arguments = {
        "actor": SYSTEM,
        "id": org.item,
        "item_id": org.item,
        "namespace_id": org.acme,
        "root_id": org.acme,
        "user_id": org.developer,
        "username": "developer",
        "path": "acme",
        "reference": "acme/platform/api#1",
        "type": "issue",
        "group_by": "state",
        "name": "viewed",
        "other_name": "viewed",
        "first_day": today - timedelta(1),
        "last_day": today + timedelta(1),
        "sketch": sketch,
        "sketches": [sketch],
    }
    special = {
        "adopted_item_id": {"source": "epics", "id": 7},
        "get_namespace": {"id": org.acme},
        "get_user": {"id": org.guest},
        "list_todos": {"actor": org.developer},
        "list_test_reports": {"item_id": org.requirement},
    }
    answers = {}
    for function, names in wi.sql(READERS):
        given = arguments | special.get(function, {})
        try:
            answers[function] = wi.call(function, *(given.get(name) for name in names or []))
        except errors.EngineError as refusal:
            answers[function] = (type(refusal), str(refusal))
    return answers

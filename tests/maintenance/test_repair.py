import json

import psycopg
import pytest

from pywi import errors
from pywi.deploy.names import rename
from tests.support.maintenance import catch_up
from tests.support.moves import fill, lagging

STATE = [
    "SELECT id, root_id, path, traversal_ids, traversal_key FROM wi.namespaces ORDER BY id",
    "SELECT * FROM wi.work_items ORDER BY id",
    "SELECT * FROM wi.work_item_descriptions ORDER BY work_item_id",
    "SELECT * FROM wi.namespace_counters ORDER BY namespace_id",
    "SELECT count(*) FROM wi.work_item_events WHERE NOT data ? 'closed_at' AND action <> 'resync'",
]
DAMAGE = {
    "namespace_path": "UPDATE wi.namespaces SET path = 'x' || id, traversal_key = id || '/x/',"
    " traversal_ids = ARRAY[id], root_id = id",
    "number_counter": "DELETE FROM wi.namespace_counters",
    "item_path": "UPDATE wi.work_items SET traversal_ids = '{}', root_namespace_id = 99",
    "item_facets": "UPDATE wi.work_items SET facets = ''",
    "facet_rows": "UPDATE wi.work_item_facets SET work_item_id = work_item_id + 9",
    "item_labels": "DELETE FROM wi.labels",
    "item_closed_at": "UPDATE wi.work_items SET closed_at = NULL",
    "search_vector": "UPDATE wi.work_item_descriptions SET search_vector = '', title = 'x'",
    "description_row": "UPDATE wi.work_item_descriptions SET root_namespace_id = 98",
    "root_counts": "UPDATE wi.work_item_counts SET total = total + 2",
}


def damage(wi, statement):
    """Writes with the triggers off, as a careless restore or a replication fix would."""
    with psycopg.connect(wi.admin_dsn) as superuser:
        superuser.execute("SET LOCAL citus.propagate_set_commands = 'local'")
        superuser.execute("SET LOCAL session_replication_role = replica")
        superuser.execute(rename(statement, wi.schema))


@pytest.fixture
def items(wi, org):
    return fill(wi, org.api, 3, description="Some text", labels=["Bug"], state="closed")


@pytest.mark.parametrize("invariant", [*DAMAGE, "all"])
def test_repair_restores_exactly_what_was_there(wi, org, items, invariant):
    before = [wi.sql(query) for query in STATE]
    broken = list(DAMAGE) if invariant == "all" else [invariant]
    for name in broken:
        damage(wi, DAMAGE[name])
    found = wi.verify()
    assert {violation.invariant for violation in found} >= set(broken) - {"search_vector"}
    assert set(wi.repair(org.system)) == set(found) != set()
    catch_up(wi)
    assert [wi.sql(query) for query in STATE] == before


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM wi.stale_namespaces",
        "DELETE FROM wi.stale_namespaces WHERE stored_root_id = root_id",
        "UPDATE wi.stale_namespaces SET next_iid = 50",
    ],
)
def test_repair_finds_items_that_catch_up_has_lost_track_of(wi, org, statement):
    fill(wi, org.api)
    wi.move_namespace(org.owner, org.platform, None)
    wi.sql(statement)
    assert wi.repair(org.system) != []
    catch_up(wi)
    assert lagging(wi) == []


@pytest.mark.breaks_invariants
def test_repair_leaves_a_second_text_and_broken_base_data_alone(wi, org, items, cli):
    damage(wi, "UPDATE wi.namespaces SET visibility = 'public' WHERE slug = 'web'")
    wi.sql(
        "INSERT INTO wi.work_item_descriptions"
        " (work_item_id, root_namespace_id, title, description)"
        " VALUES (%s, 99, 'x', 'Other text'), (%s, 99, 'x', NULL)",
        items[:2],
    )
    result = cli("verify", "--repair", "--json")
    report = json.loads(result.stdout)
    assert result.exit_code == 1
    assert [v["subject_id"] for v in report["mended"]] == [items[1]]
    assert [v["subject_id"] for v in report["broken"]] == [org.web, items[0]]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM wi.work_item_tallies",
        "UPDATE wi.work_item_rollups SET weight = 99",
        "DELETE FROM wi.work_item_children",
        "UPDATE wi.work_items SET due_date = NULL, inherited_due_date = NULL WHERE type = 'epic'",
    ],
)
def test_repair_rebuilds_roll_ups(wi, org, statement):
    epic = wi.create_item(org.owner, org.acme, "epic", "Epic")
    fill(wi, org.api, 2, parent_id=epic, weight=2, due_date="2026-01-31")
    before = wi.get_item(org.owner, epic)
    damage(wi, statement)
    assert wi.repair(org.system) != []
    assert wi.get_item(org.owner, epic) == before


@pytest.fixture
def bug(wi, org):
    """An item that uses one of each kind of definition that acme has."""
    wi.create_type(org.owner, org.acme, "Bug")
    wi.create_status(org.owner, org.acme, "Review", "in_progress")
    wi.create_custom_field(org.owner, org.acme, "Team", "text")
    wi.create_milestone(org.owner, org.acme, "1.0")
    fields = {"status": "Review", "custom": {"Team": "Core"}, "milestone": "1.0"}
    return wi.create_item(org.owner, org.api, "Bug", "Title", fields)


@pytest.mark.parametrize("to_root", [False, True])
def test_repair_finishes_a_move_that_went_round_the_triggers(wi, org, bug, to_root):
    parent = "NULL" if to_root else wi.create_namespace(org.owner, "globex")
    damage(wi, f"UPDATE wi.namespaces SET parent_id = {parent} WHERE id = {org.platform}")
    wi.repair(org.system)

    item = wi.get_item(org.system, bug)
    kept = [item[key] for key in ("type", "status", "custom", "milestone")]
    assert kept == ["Bug", "Review", {"Team": "Core"}, "1.0"]
    assert wi.sql(
        "SELECT FROM wi.work_item_events WHERE action = 'resync' AND data @> %s::jsonb",
        [json.dumps({"reason": "moved", "above": [org.acme]})],
    )


@pytest.mark.breaks_invariants
def test_repair_mends_the_paths_of_such_a_move_even_if_the_new_root_clashes(wi, org, bug):
    globex = wi.create_namespace(org.owner, "globex")
    wi.create_status(org.owner, globex, "Review", "done")
    damage(wi, f"UPDATE wi.namespaces SET parent_id = {globex} WHERE id = {org.platform}")
    wi.repair(org.system)

    assert wi.get_namespace(org.owner, org.api)["path"] == "globex/platform/api"
    assert {violation.subject_id for violation in wi.verify()} == {bug}


@pytest.mark.breaks_invariants
def test_verify_finds_items_whose_namespace_is_gone(wi, org, items):
    damage(wi, f"DELETE FROM wi.namespaces WHERE id = {org.api}")
    assert [violation[:2] for violation in wi.verify()] == [("namespace_missing", org.api)]


def test_only_the_system_actor_repairs(wi, org):
    with pytest.raises(errors.Forbidden):
        wi.repair(org.owner)


def test_the_command_fails_until_it_has_repaired(wi, org, items, cli):
    damage(wi, DAMAGE["root_counts"])
    result = cli("verify")
    assert (result.exit_code, "off by 2" in result.stdout) == (1, True)
    assert "Mended: 1" in cli("verify", "--repair").stdout
    result = cli("verify")
    assert (result.exit_code, result.stdout) == (0, "Every invariant holds.\n")

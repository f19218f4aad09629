import json
from pathlib import Path

import pytest

from pywi.databases import allow_create
from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from tests.support.maintenance import catch_up
from tests.support.organisation import SYSTEM, organisation
from tests.support.releases import release


def status(cli, *options):
    result = cli("status", "--json", *options)
    report = json.loads(result.stdout)
    assert result.exit_code == (1 if report["problems"] else 0)
    return report


def test_a_healthy_install_reports_its_version_grants_and_sizes(wi, cli, app):
    wi.create_item(SYSTEM, organisation(wi).api, "issue", "Title", {"description": "Text"})
    report = status(cli)
    assert report["problems"] == []
    assert report["version"] == report["available_version"]
    assert report["grants"] == [{"role": app.connection.info.user, "read_only": False}]
    sizes = {row["table"]: row for row in report["sizes"]}
    assert sizes["work_item_descriptions"]["index_bytes"] > 16 * 8192
    assert "work_item_descriptions_00" not in sizes
    assert cli("status").output.endswith("No problems.\n")


def test_drift_is_a_problem_and_an_addition_is_not(wi, cli):
    wi.sql("CREATE INDEX mine ON wi.work_items (weight)")
    assert status(cli)["added_by_others"] == ["index mine"]
    assert status(cli)["problems"] == []
    wi.sql("ALTER FUNCTION wi.get_item SECURITY INVOKER")
    wi.sql("DROP FUNCTION wi.backlog")
    wi.sql("DROP INDEX wi.members_namespace")
    wi.sql("ALTER TABLE wi.labels ADD mine text")
    wi.sql("GRANT EXECUTE ON FUNCTION wi.delete_item TO PUBLIC")
    assert status(cli)["problems"] == [
        "function backlog is missing",
        "function get_item is altered",
        "index members_namespace is missing",
        "table labels is altered",
        "PUBLIC has rights on function delete_item",
    ]
    assert "repair function get_item" in cli("install", "--dry-run").output
    assert "repair function get_item" in cli("install").output
    assert list(status(cli)["drift"]) == ["index members_namespace", "table labels"]


def test_an_invalid_index_is_a_problem(wi, cli):
    organisation(wi)
    with pytest.raises(Exception, match="could not create unique index"):
        wi.sql("CREATE UNIQUE INDEX CONCURRENTLY mine ON wi.users (external)")
    assert status(cli)["problems"] == ["index mine is invalid"]


@pytest.mark.not_on_citus("the holder is a session on the worker")
def test_an_old_backlog_and_an_old_open_writer_are_problems(wi, cli, connect):
    org = organisation(wi)
    wi.sql(
        "INSERT INTO wi.stale_namespaces VALUES (%s, %s, %s, now() - interval '2 hours')",
        [org.api, org.acme, org.acme],
    )
    assert "moved namespaces have waited 2:00:0" in status(cli)["problems"][0]
    catch_up(wi)

    writer = connect("read committed")
    writer.create_item(SYSTEM, org.api, "issue", "Title")
    wi.create_user(SYSTEM, "later")
    assert writer.connection.info.backend_pid in [row["pid"] for row in status(cli)["feed_holders"]]
    assert status(cli)["problems"] == []
    assert "holds back the feed" in status(cli, "--max-lag", "0")["problems"][-1]
    writer.rollback()


def test_another_version_than_this_packages_is_a_problem(wi, cli):
    extra = {"functions/x.sql": "CREATE FUNCTION wi._x() RETURNS int LANGUAGE sql RETURN 1"}
    install(wi.connection, Plan(wi.schema, release=release(Plan().release.version, extra)))
    assert status(cli)["pending"] == ["drop function _x"]
    install(wi.connection, Plan(wi.schema, release=release("99", extra)))
    assert "newer" in status(cli)["problems"][0]


def test_a_schema_without_an_install_is_one_clear_line(cli):
    result = cli("status", "--schema", "nothing")
    assert (result.exit_code, result.output) == (
        1,
        'Error: schema "nothing" holds no pywi; run `pywi install`\n',
    )


@pytest.mark.not_on_citus("adoption needs the legacy tables on the same node")
def test_an_adoption_under_way_is_shown(wi, cli):
    example = Path(__file__).parents[2] / "examples" / "adoption"
    assert status(cli)["adoption"] is None
    allow_create(wi.admin_dsn, wi.connection.info.user)
    wi.sql("CREATE SCHEMA old; SET search_path = old")
    wi.sql((example / "tracker.sql").read_text())
    cli("adopt", "start", "--from", "old", "--mapping", example / "mapping.sql")
    assert "Adoption: backfilling" in cli("status").output

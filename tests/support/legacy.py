"""A legacy GitLab beside a fresh install, and the way through an adoption."""

from pathlib import Path

import psycopg
import pytest

from pywi.adoption import Adoption, read_mapping
from pywi.databases import allow_create

ROOT = Path(__file__).parents[2]
GITLAB = read_mapping("gitlab-15")
STEPS = ["start", "backfill", "verify", "cutover", "finish"]

not_on_citus = pytest.mark.not_on_citus("adoption needs the legacy tables on the same node")


def build_legacy(wi, files=("benchmarks/legacy.sql", "tests/adoption/dirty_rows.sql")):
    with psycopg.connect(wi.admin_dsn, autocommit=True) as admin:
        admin.execute(f'GRANT CREATE ON SCHEMA public TO "{wi.connection.info.user}"')
    allow_create(wi.admin_dsn, wi.connection.info.user)
    for name in files:
        wi.connection.execute((ROOT / name).read_text())


def adopt(wi, until, mapping=GITLAB):
    adoption = Adoption(wi)
    adoption.start(mapping)
    for step in STEPS[1 : STEPS.index(until) + 1]:
        assert not getattr(adoption, step)(), adoption.status()["differences"]
    return adoption


def problems(wi):
    return set(wi.sql("SELECT kind, source, id, rule FROM wi.adoption_problems"))


def rows(wi, table):
    """By id, each row as a dictionary."""
    return {row["id"]: row for row in wi.column(f"SELECT to_jsonb(t) FROM {table} t")}


def sees(wi, actor, item):
    return item in {row.id for row in wi.list_items(actor, None, page_size=100)}


def build_with_bans(wi):
    """Issue 30 is by the banned user 6, and 31 by user 7. Ann owns all, and Bob is a reporter."""
    build_legacy(wi)
    wi.sql("ALTER TABLE project_features ADD requirements_access_level integer DEFAULT 20")
    wi.sql("CREATE TABLE banned_users (user_id bigint PRIMARY KEY)")
    wi.sql("INSERT INTO members (access_level, user_id, member_namespace_id) VALUES (20, 2, 11)")
    wi.sql("UPDATE issues SET author_id = id - 24, milestone_id = 1 WHERE id IN (30, 31)")
    wi.sql("INSERT INTO banned_users VALUES (6)")

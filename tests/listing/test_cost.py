"""A selective list or count reads few items, though nobody has analyzed the tables."""

import pytest

pytestmark = pytest.mark.not_on_citus("reads this server's own counters")

FETCHED = """
    SELECT sum(pg_stat_get_xact_tuples_returned(i.indexrelid))
    FROM pg_index i WHERE i.indrelid = 'wi.work_items'::regclass
"""
CROWD = 9000


def test_a_few_matches_in_a_crowd_are_found_without_reading_it(wi, org):
    wi.create_custom_field(org.owner, org.acme, "Size", "text")
    wi.create_iteration(
        org.owner, org.acme, "Sprint", {"start_date": "2030-01-01", "due_date": "2030-01-14"}
    )
    epic = wi.create_item(org.owner, org.acme, "epic", "Plan")
    fields = {"labels": ["rare"], "custom": {"Size": "S"}, "parent_id": epic, "weight": 7}
    fields |= {"iteration": "Sprint", "assignees": [org.guest]}
    needle = wi.create_item(org.owner, org.api, "issue", "Needle", fields)
    wi.link_items(org.owner, wi.create_item(org.owner, org.web, "issue", "Bar"), needle, "blocks")
    request = {"namespace_id": org.api, "type": "issue", "title": "Hay"}
    wi.create_items(org.system, [request] * CROWD)
    cases = [
        ({"labels": "rare"}, "updated_desc"),
        ({"any": [{"labels": "rare"}, {"weight": 7}]}, "created_desc"),
        ({"iteration": "any"}, "rank"),
        ({"search": "needle"}, "relevance"),
        ({"custom": {"Size": "S"}}, "created_desc"),
        ({"labels": "rare"}, "custom.Size_asc"),
        ({"descendant_of": epic}, "title_asc"),
        ({"weight": {"gte": 5}}, "created_desc"),
        ({"blocked": True}, "created_desc"),
        ({"subscribed": True}, "created_desc"),
    ]

    for filter, sort in cases:
        with wi.connection.transaction():
            before = wi.value(FETCHED)
            assert [row.id for row in wi.list_items(org.guest, org.acme, filter, sort)] == [needle]
            assert wi.count_items(org.guest, org.acme, filter) == 1
            assert wi.value(FETCHED) - before < CROWD / 2, filter


def test_searches_planned_on_a_small_table_read_little_of_a_large_one(wi, org):
    def fill(namespace, title, count):
        request = {"namespace_id": namespace, "type": "issue", "title": title}
        wi.create_items(org.system, [request] * count)

    def fetched(actor, word):
        with wi.connection.transaction():
            before = wi.value(FETCHED)
            assert len(wi.list_items(actor, org.acme, {"search": word}, page_size=1)) == 1
            return wi.value(FETCHED) - before

    cases = [(org.stranger, "hay"), (org.stranger, "needle"), (org.owner, "needle")]
    fill(org.api, "Needle", 1)
    for project in (org.api, org.web):
        wi.set_member(org.owner, project, org.stranger, "reporter")
        fill(project, "Hay", 40)
    for case in cases:
        fetched(*case)
    fill(org.platform, "Hay", 2000)

    assert max(fetched(*case) for case in cases) < 400


def test_a_merge_gives_up_on_a_crowded_project_without_losing_its_match(wi, org):
    wi.set_member(org.owner, org.api, org.stranger, "reporter")
    wi.set_member(org.owner, org.web, org.stranger, "reporter")
    request = {"type": "issue", "title": "Title"}
    old = wi.create_items(org.system, [request | {"namespace_id": p} for p in (org.web, org.api)])
    wi.create_items(org.system, [request | {"namespace_id": org.api, "weight": 1}] * 1600)
    new = wi.create_item(org.system, org.web, "issue", "Title")
    arguments = (org.stranger, org.acme, {"weight": "none"})

    assert [row.id for row in wi.list_items(*arguments)] == [new, *reversed(old)]
    assert wi.explain_list(*arguments)[0][:5:4] == ("merge_namespaces", False)


def assert_counts_one_cheaply(wi, actor, namespace):
    with wi.connection.transaction():
        before = wi.value(FETCHED)
        assert wi.count_items(actor, namespace) == 1
        assert wi.value(FETCHED) - before < 100


def test_a_count_reads_only_where_the_actor_may(wi, org):
    side = wi.create_namespace(org.owner, "acme/side", "group")
    wi.set_member(org.owner, side, org.stranger, "reporter")
    request = {"type": "issue", "title": "Title"}
    wi.create_items(org.system, [request | {"namespace_id": org.api}] * 500)
    wi.create_item(org.system, side, "epic", "Title")

    for namespace in (org.acme, None):
        assert_counts_one_cheaply(wi, org.stranger, namespace)


def test_a_count_across_roots_reads_only_the_actors_however_many_projects_they_have(wi, org):
    other = wi.create_namespace(org.stranger, "other")
    wi.sql(
        "SELECT wi.create_namespace(%s, 'other/p' || n, 'project') FROM generate_series(1, 1000) n",
        [org.system],
    )
    wi.create_items(org.system, [{"namespace_id": org.api, "type": "issue", "title": "Hay"}] * 500)
    wi.create_item(org.system, other, "epic", "Title")

    assert_counts_one_cheaply(wi, org.stranger, None)

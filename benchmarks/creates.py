"""create_item and create_items beside bare INSERTs of the same rows."""

import json
import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import click

from benchmarks.harness import Bench, Server, print_table, server_options, timed
from benchmarks.listing import data
from benchmarks.listing.rivals import Scope
from benchmarks.listing.text import Writer
from benchmarks.listing.timing import prepare

BATCH = 1000
# One statement writes what a create leaves behind: the item, its facets, description, history row
# and usage event. Every trigger and foreign key is off, and nothing is checked.
BARE = """
    WITH given AS (
        SELECT nextval('wi.work_items_id_seq') AS id, g.*, ARRAY(
            SELECT 'la:' || unnest(labels) UNION ALL SELECT 'as:' || unnest(assignees)
            UNION ALL VALUES ('au:{actor}'), ('no:status')) AS facets
        FROM {source}
    ), items AS (
        INSERT INTO wi.work_items (id, namespace_id, root_namespace_id, traversal_ids,
            traversal_key, iid, rank, type, title, author_id, updated_by_id, labels, facets,
            assignee_ids)
        SELECT id, {project.id}, 1, ARRAY{project.above}, '{project.key}', id, id * 1048576,
            'issue', title, {actor}, {actor}, labels, array_to_tsvector(facets || 'ty:issue'::text),
            assignees
        FROM given
    ), facets AS (
        INSERT INTO wi.work_item_facets
        SELECT id, 1, now(), 'opened', unnest(facets), '{project.key}' FROM given
    ), history AS (
        INSERT INTO wi.work_item_events (epoch, place, xid, era, occurred_at, namespace_id,
            work_item_id, actor_id, action, data)
        SELECT 0, id, id, 1, now(), {project.id}, id, {actor}, 'created', jsonb_build_object(
            'iid', id, 'rank', id, 'type', 'issue', 'state', 'opened', 'title', title,
            'labels', labels, 'assignees', assignees, 'author_id', {actor}, 'created_at', now(),
            'confidential', false, 'namespace_id', {project.id})
        FROM given
    ), usage AS (
        INSERT INTO wi.usage_events (user_id, root_id, day, event, type)
        VALUES ({actor}, 1, current_date, 'users_creating_work_items', 'issue')
    )
    INSERT INTO wi.work_item_descriptions
        (work_item_id, root_namespace_id, title, description, search_vector)
    SELECT id, 1, title, description, wi._search_vector(title, description) FROM given
"""
COLUMNS = "(title text, description text, labels text[], assignees bigint[])"
ONE = "(VALUES ($1, $2, $3::text[], $4::bigint[])) g (title, description, labels, assignees)"
EACH = "(SELECT r.title, r.description, r.labels, r.assignees) g"
MANY = f"jsonb_to_recordset($1) g {COLUMNS}"
LOOP = """
    CREATE FUNCTION pg_temp.loop(items jsonb) RETURNS void LANGUAGE plpgsql AS $$
    DECLARE
        r record;
    BEGIN
        FOR r IN SELECT g.*, e.item - '{{title, type, namespace_id}}'::text[] AS fields
            FROM jsonb_array_elements(items) e (item), jsonb_to_record(e.item) g {columns}
        LOOP
            {statement};
        END LOOP;
    END $$
"""
SIZES = """
    SELECT sum(pg_table_size(c.oid)), sum(pg_indexes_size(c.oid)),
        pg_current_wal_insert_lsn() - '0/0'
    FROM pg_class c WHERE c.relnamespace = 'wi'::regnamespace AND c.relkind = 'r'
"""


def fields(rng: random.Random, words: int) -> Iterator[dict[str, object]]:
    writer = Writer(rng, words)
    while True:
        title, description = writer.title_and_description()
        yield {
            "title": title,
            "description": description,
            "labels": rng.sample(data.LABELS[4:20], rng.choice([0, 1, 1, 2, 2, 3])),
            "assignees": rng.sample(range(5, 50), rng.choice([0, 0, 1, 1, 2])),
        }


def braces(values: object) -> str:
    return json.dumps(values).replace("[", "{").replace("]", "}")


def project(bench: Bench) -> Scope:
    bench.owner.create_namespace(-1, f"{data.ROOT}/busy/25/measured", "project")
    return Scope.at(bench, f"{data.ROOT}/busy/25/measured")


def grown_by(bench: Bench, write: Callable[[], object]) -> list[float]:
    def sizes() -> tuple[float, ...]:
        return bench.owner.connection.execute(SIZES).fetchall()[0]

    before = sizes()
    write()
    return [after - first for after, first in zip(sizes(), before, strict=True)]


def compare(ours: Bench, bare: Bench, rounds: int, seed: int, words: int) -> None:
    """Total times, not medians: a GIN index does most of its work in a few of the calls."""
    source, actor = fields(random.Random(seed), words), data.REPORTER
    app, owner = ours.app.connection, bare.owner.connection
    namespace_id, bare_project = project(ours).id, project(bare)
    owner.execute("SET session_replication_role = replica")
    owner.execute("SET plan_cache_mode = force_generic_plan")
    call = f"wi.create_item({actor}, {namespace_id}, 'issue', {{}}, {{}})"
    insert = partial(BARE.format, project=bare_project, actor=actor)
    app.execute(
        LOOP.format(columns=COLUMNS, statement="PERFORM " + call.format("r.title", "r.fields"))
    )
    owner.execute(LOOP.format(columns=COLUMNS, statement=insert(source=EACH)))
    create_item = prepare(app, "SELECT " + call.format("$1", "$2"))
    create_items = prepare(app, f"SELECT wi.create_items({actor}, $1)")
    insert_one, insert_many = (prepare(owner, insert(source=rows)) for rows in (ONE, MANY))
    insert_loop, create_loop = (prepare(side, "SELECT pg_temp.loop($1)") for side in (owner, app))

    def batch(size: int) -> str:
        place = {"namespace_id": namespace_id, "type": "issue"}
        return json.dumps([item | place for item in islice(source, size)])

    def one_by_one() -> tuple[float, float]:
        item = next(source)
        row = (item["description"], braces(item["labels"]), braces(item["assignees"]))
        title = item.pop("title")
        request = json.dumps(item)
        return timed(partial(insert_one, title, *row)), timed(partial(create_item, title, request))

    def in_a_loop() -> tuple[float, float]:
        items = batch(100)
        return timed(partial(insert_loop, items)), timed(partial(create_loop, items))

    def in_a_batch() -> tuple[float, float]:
        items = batch(BATCH)
        return timed(partial(insert_many, items)), timed(partial(create_items, items))

    table = []
    for name, pair, size in (
        ("create_item, 100 in one server-side statement", in_a_loop, 100),
        ("create_item, a transaction each", one_by_one, 1),
        (f"create_items, {BATCH:,} a call", in_a_batch, BATCH),
    ):
        pair()
        pairs = [pair() for _ in range(rounds * BATCH // size)]
        totals = [sum(side) for side in zip(*pairs, strict=True)]
        rates = [f"{rounds * BATCH * 1000 / total:,.0f}" for total in totals]
        table.append([name, *rates, f"{totals[1] / totals[0]:.2f}x"])
    print_table(["call", "bare INSERTs", "pywi", "cost"], table, "Items a second, one connection")

    grown = grown_by(ours, lambda: [create_items(batch(BATCH)) for _ in range(rounds)])
    each = [f"{total / (rounds * BATCH):,.0f}" for total in grown]
    print_table(["heap", "indexes", "WAL"], [each], "Bytes an item, through create_items")


@click.command()
@server_options
@click.option("--items", default=50_000, show_default=True, help="Items at the start.")
@click.option("--rounds", default=10, show_default=True, help="Thousands of items for each call.")
@click.option("--seed", default=0, show_default=True)
@click.option("--words", default=120, show_default=True, help="In the median description.")
@click.option("--trigrams/--no-trigrams", default=True, help="Keep the substring index.")
def main(server: Server, items: int, rounds: int, seed: int, words: int, trigrams: bool) -> None:
    """What a create costs over the bare INSERTs of the same rows, in a twin database."""
    with server.bench(fsync="off") as ours, server.bench(fsync="off") as bare:
        print(ours.hardware())
        for bench in (ours, bare):
            if not trigrams:
                bench.owner.connection.execute("DROP INDEX wi.work_item_descriptions_substrings")
            data.load(bench, items, seed, scale=0.1)
        compare(ours, bare, rounds, seed, words)

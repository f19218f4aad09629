"""create_item and create_items beside bare INSERTs of the same rows."""

import json
import random
from collections.abc import Callable, Iterator
from itertools import count, islice

import click

from benchmarks.harness import Bench, Server, medians, print_table, server_options
from benchmarks.listing import data
from benchmarks.listing.rivals import Scope
from benchmarks.listing.text import Writer
from benchmarks.listing.timing import prepare

BATCH = 1000
# One statement writes what a create leaves behind: the item, its description, its history row and
# its usage event. Every trigger and foreign key is off, and only the search vector is computed.
BARE = """
    WITH given AS (
        SELECT nextval('wi.work_items_id_seq') AS id, g.* FROM {source}
    ), items AS (
        INSERT INTO wi.work_items (id, namespace_id, root_namespace_id, traversal_ids,
            traversal_key, iid, rank, type, title, author_id, updated_by_id, labels, label_keys,
            assignee_ids)
        SELECT id, {project.id}, 1, ARRAY{project.above}, '{project.key}', id, id * 1048576,
            'issue', title, {actor}, {actor}, labels, labels, assignees
        FROM given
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
ONE = "(VALUES ($1, $2, $3::text[], $4::bigint[])) g (title, description, labels, assignees)"
MANY = "jsonb_to_recordset($1) g (title text, description text, labels text[], assignees bigint[])"
SIZES = """
    SELECT sum(pg_table_size(c.oid)), sum(pg_indexes_size(c.oid)),
        pg_current_wal_insert_lsn() - '0/0'
    FROM pg_class c WHERE c.relnamespace = 'wi'::regnamespace AND c.relkind = 'r'
"""


def fields(rng: random.Random) -> Iterator[dict[str, object]]:
    writer = Writer(rng)
    while True:
        title, description = writer.title_and_description()
        yield {
            "title": title,
            "description": description,
            "labels": rng.sample(data.LABELS[4:20], rng.choice([0, 1, 1, 2, 2, 3])),
            "assignees": rng.sample(range(5, 50), rng.choice([0, 0, 1, 1, 2])),
        }


def each(call: Callable[..., object], groups: list[list[tuple[object, ...]]]) -> Callable[[], None]:
    """A call that runs the next group of arguments every time that it is timed."""
    rounds = count()

    def run() -> None:
        for arguments in groups[next(rounds)]:
            call(*arguments)

    return run


def compare(bench: Bench, rounds: int, seed: int) -> None:
    source = fields(random.Random(seed))
    for path in ("ours", "bare"):
        bench.owner.create_namespace(-1, f"{data.ROOT}/busy/25/{path}", "project")
    ours, bare = (Scope.at(bench, f"{data.ROOT}/busy/25/{path}") for path in ("ours", "bare"))
    app, owner, actor = bench.app.connection, bench.owner.connection, data.REPORTER
    owner.execute(
        "SET session_replication_role = replica; SET plan_cache_mode = force_generic_plan"
    )

    def braces(values: object) -> str:
        return json.dumps(values).replace("[", "{").replace("]", "}")

    def as_call(item: dict[str, object]) -> tuple[object, ...]:
        return item["title"], {key: value for key, value in item.items() if key != "title"}

    def as_row(item: dict[str, object]) -> tuple[object, ...]:
        return item["title"], item["description"], braces(item["labels"]), braces(item["assignees"])

    singles = [list(islice(source, 100)) for _ in range(rounds + 2)]
    place = {"namespace_id": ours.id, "type": "issue"}
    batches = [
        [(json.dumps([i | place for i in islice(source, BATCH)]),)] for _ in range(rounds + 2)
    ]
    create_item = prepare(app, f"SELECT wi.create_item({actor}, {ours.id}, 'issue', $1, $2)")
    create_items = prepare(app, f"SELECT wi.create_items({actor}, $1)")
    insert_one, insert_many = (
        prepare(owner, BARE.format(source=source, project=bare, actor=actor))
        for source in (ONE, MANY)
    )
    races = {
        ("create_item", 100): {
            "pywi": each(create_item, [[as_call(i) for i in group] for group in singles]),
            "bare": each(insert_one, [[as_row(i) for i in group] for group in singles]),
        },
        ("create_items", BATCH): {
            "pywi": each(create_items, batches),
            "bare": each(insert_many, batches),
        },
    }
    table = []
    for (name, items), calls in races.items():
        times = medians(calls, rounds)
        rates = [f"{items * 1000 / times[side]:,.0f}" for side in ("bare", "pywi")]
        table.append([name, *rates, f"{times['pywi'] / times['bare']:.2f}x"])
    print_table(["call", "bare INSERTs", "pywi", "cost"], table, "Items a second, one connection")

    before = owner.execute(SIZES).fetchall()[0]
    for _ in range(rounds):
        create_items(json.dumps([item | place for item in islice(source, BATCH)]))
    after = owner.execute(SIZES).fetchall()[0]
    grown = [f"{(a - b) / (rounds * BATCH):,.0f}" for a, b in zip(after, before, strict=True)]
    print_table(["heap", "indexes", "WAL"], [grown], "Bytes an item, through create_items")


@click.command()
@server_options
@click.option(
    "--items", default=50_000, show_default=True, help="Items in the tables at the start."
)
@click.option("--rounds", default=21, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(server: Server, items: int, rounds: int, seed: int) -> None:
    """What a create costs over the bare INSERTs of the same rows."""
    with server.bench(fsync="off") as bench:
        print(bench.hardware())
        data.load(bench, items, seed, scale=0.1)
        compare(bench, rounds, seed)

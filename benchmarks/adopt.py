"""Adopts a generated GitLab while an application writes to it.

The rivals copy samples of the last issues, so all three meet equally full tables. Each figure is
printed as soon as it is known.
"""

import random
import statistics
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import click
import psycopg

from benchmarks.harness import Bench, Server, medians, print_table, server_options, timed
from pywi.adoption import Adoption, read_mapping

PROJECTS = 1000
FIXED_BATCH = 1000

# One root, 20 subgroups and 1,000 projects. A third of the issues have a label, a third an
# assignee, a tenth a note, one in 50 an epic and one in 100 a link; one in 1,000 has no title.
DATA = """
    INSERT INTO users (username, state)
    SELECT 'user' || n, 'active' FROM generate_series(1, 1000) n;
    INSERT INTO namespaces (id, name, path, type, parent_id, traversal_ids, visibility_level)
    SELECT n, 'n' || n, 'n' || n, CASE WHEN n > 21 THEN 'Project' ELSE 'Group' END, parent,
        array_remove(ARRAY[CASE WHEN n > 21 THEN 1 END, parent, n], NULL), 0
    FROM generate_series(1, 1021) n,
        LATERAL (SELECT CASE WHEN n > 21 THEN 2 + n % 20 WHEN n > 1 THEN 1 END) p (parent);
    INSERT INTO projects (id, path, namespace_id, project_namespace_id)
    SELECT id - 21, path, parent_id, id FROM namespaces WHERE id > 21;
    INSERT INTO project_features SELECT id, 20 FROM projects;
    INSERT INTO members (access_level, user_id, member_namespace_id) SELECT 30, id, 1 FROM users;
    INSERT INTO labels (title, group_id) SELECT 'label ' || n, 1 FROM generate_series(1, 50) n;
    INSERT INTO milestones (title, group_id) SELECT 'v' || n, 1 FROM generate_series(1, 20) n;
    INSERT INTO epics (iid, group_id, author_id, title, title_html, created_at, updated_at)
    SELECT n, 1, 1, 'Epic ' || n, '', now(), now() FROM generate_series(1, {issues} / 1000 + 1) n;
    INSERT INTO issues (iid, project_id, namespace_id, title, title_html, description, state_id,
        closed_at, author_id, milestone_id, work_item_type_id, created_at, updated_at)
    SELECT n / 1000 + 1, n % 1000 + 1, n % 1000 + 22,
        CASE WHEN n % 1000 <> 7 THEN 'Crash in module' || n % 977 || ' after step' || n % 31 END,
        '<p>',
        'Opening page' || n % 5003 || ' as role' || n % 13 || ' fails with error' || n % 1009
            || '. It worked in the previous release, and the log shows a timeout.',
        1 + (n % 7 < 4)::integer, CASE WHEN n % 7 < 4 THEN at END, n % 997 + 1,
        CASE WHEN n % 5 = 0 THEN n % 19 + 1 END, 1, at, at
    FROM generate_series(1, {issues}) n,
        LATERAL (SELECT timestamp '2020-01-01' + n * interval '1 minute') t (at);
    INSERT INTO label_links (label_id, target_id, target_type)
    SELECT id % 50 + 1, id, 'Issue' FROM issues WHERE id % 3 = 0;
    INSERT INTO issue_assignees SELECT id, id % 991 + 1 FROM issues WHERE id % 3 = 1;
    INSERT INTO notes (noteable_type, noteable_id, note, author_id, created_at)
    SELECT 'Issue', id, 'Seen here too.', id % 983 + 1, created_at FROM issues WHERE id % 10 = 0;
    INSERT INTO epic_issues (epic_id, issue_id)
    SELECT id / 1000 + 1, id FROM issues WHERE id % 50 = 0;
    INSERT INTO issue_links (source_id, target_id) SELECT id, id - 1 FROM issues WHERE id % 100 = 3;
    ANALYZE
"""

# What a DBA would write by hand, with the least of cleaning and no comparison.
COPY = """
    WITH given AS MATERIALIZED (
        SELECT i.*, p.project_namespace_id FROM issues i JOIN projects p ON p.id = i.project_id
        WHERE {which}
    ), items AS (
        INSERT INTO wi.work_items (id, namespace_id, iid, type, title, state, closed_at, author_id,
            created_at, updated_at, rank, milestone, labels, assignee_ids)
        SELECT g.id, g.project_namespace_id, g.iid, 'issue', coalesce(g.title, '(no title)'),
            CASE g.state_id WHEN 1 THEN 'opened' ELSE 'closed' END::wi.state, g.closed_at,
            g.author_id, g.created_at AT TIME ZONE 'UTC', g.updated_at AT TIME ZONE 'UTC',
            (2147483648 + g.id) * 1024,
            (SELECT m.title FROM milestones m WHERE m.id = g.milestone_id),
            ARRAY(SELECT l.title FROM label_links k JOIN labels l ON l.id = k.label_id
                WHERE k.target_id = g.id AND k.target_type = 'Issue'),
            ARRAY(SELECT a.user_id FROM issue_assignees a WHERE a.issue_id = g.id)
        FROM given g
    ), descriptions AS (
        INSERT INTO wi.work_item_descriptions (work_item_id, root_namespace_id, title, description)
        SELECT g.id, 1, coalesce(g.title, '(no title)'), g.description FROM given g
    )
    INSERT INTO wi.adopted_rows (source, id, work_item_id, own, kept)
    SELECT 'issues', g.id, g.id, true, (SELECT to_jsonb(k) FROM (
        SELECT g.title_html, g.work_item_type_id, g.milestone_id, g.sprint_id, g.relative_position,
            g.discussion_locked, g.service_desk_reply_to, g.external_key, g.blocking_issues_count,
            g.upvotes_count) k)
    FROM given g
"""

# For a stopped application, so without locks.
OFFLINE = COPY.format(which="i.id > %(after)s AND i.id <= %(last)s")

# The same statement for one row at a time, in the server and with one cached plan. It calls none of
# the adoption's code. Beside a live application it must lock its row, and pass over a copied one.
ONE_ROW = """i.id = v_id
    AND NOT EXISTS (SELECT FROM wi.adopted_rows r WHERE r.source = 'issues' AND r.id = v_id)
    FOR SHARE OF i"""
ROW_BY_ROW = f"""
    CREATE FUNCTION pg_temp.copy_rows(after integer, last integer) RETURNS void LANGUAGE plpgsql
    SET jit = off SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
    DECLARE
        v_id integer;
    BEGIN
        PERFORM set_config('pywi.adopting', 'on', true);
        FOR v_id IN SELECT i.id FROM issues i WHERE i.id > after AND i.id <= last LOOP
            {COPY.format(which=ONE_ROW)};
        END LOOP;
    END $$
"""

LEGACY_LIST = """
    SELECT i.id, i.iid, i.title, i.created_at FROM issues i
    WHERE i.state_id = 1 AND i.project_id IN (
        SELECT p.id FROM projects p JOIN namespaces n ON n.id = p.namespace_id
        WHERE n.traversal_ids @> ARRAY[%s::integer])
    ORDER BY i.created_at DESC, i.id DESC LIMIT 20
"""

# What the application goes on asking of the table, and then of the view.
LEGACY_READS = {
    "by id": "SELECT * FROM issues WHERE id = 3001",
    "by project and number": "SELECT * FROM issues WHERE project_id = 2 AND iid = 4",
    "an epic's": """SELECT i.* FROM issues i JOIN epic_issues e ON e.issue_id = i.id
        WHERE e.epic_id = 3""",
    "a project's newest 20 open": """SELECT * FROM issues WHERE project_id = 2 AND state_id = 1
        ORDER BY created_at DESC, id DESC LIMIT 20""",
}


class Application:
    """Inserts and updates issues through their legacy table, and notes how long each write took."""

    def __init__(self, dsn: str, issues: int) -> None:
        self.connection = psycopg.connect(dsn, autocommit=True)
        self.random = random.Random(0)
        self.issues = issues
        self.iid = issues
        self.waits: dict[str, list[float]] = defaultdict(list)
        self.failures: dict[str, int] = defaultdict(int)

    def insert(self) -> None:
        self.iid += 1
        project = self.random.randint(1, PROJECTS)
        self.connection.execute(
            """INSERT INTO issues (iid, project_id, namespace_id, title, created_at, updated_at)
               VALUES (%s, %s, %s, 'A new issue', now(), now()) RETURNING id""",
            [self.iid, project, project + 21],
        )

    def update(self) -> None:
        self.connection.execute(
            """UPDATE issues SET weight = %s, lock_version = lock_version + 1, updated_at = now()
               WHERE id = %s""",
            [self.random.randint(1, 9), self.random.randint(1, self.issues)],
        )

    def costs(self) -> dict[str, float]:
        return medians({"insert": self.insert, "update": self.update}, rounds=100, warm_up=10)

    @contextmanager
    def writing(self, step: str) -> Iterator[None]:
        """About ten writes a second; around a cutover, one after another."""
        stop = threading.Event()

        def write() -> None:
            while not stop.wait(0.002 if step in ("start", "cutover", "finish") else 0.1):
                try:
                    self.waits[step].append(timed(self.random.choice([self.insert, self.update])))
                except psycopg.Error as error:
                    click.echo(f"{step}: {error}", err=True)
                    self.failures[step] += 1

        thread = threading.Thread(target=write)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


class Run:
    def __init__(self, bench: Bench, issues: int, budget: timedelta) -> None:
        self.budget = budget
        self.connection = bench.owner.connection
        self.adoption = Adoption(bench.owner)
        self.application = Application(bench.dsn, issues)
        self.seconds: dict[str, float] = defaultdict(float)

    def value(self, query: str) -> Any:
        return self.connection.execute(query.encode()).fetchall()[0][0]

    def step(self, name: str, call: Callable[[], object]) -> None:
        with self.application.writing(name):
            self.seconds[name] += timed(call) / 1000
        longest = max(self.application.waits[name], default=0)
        click.echo(
            f"{name}: {self.seconds[name]:.1f} s; longest legacy write {longest:.0f} ms, "
            f"{self.application.failures[name]} failed"
        )

    def costs(self, when: str) -> None:
        costs = self.application.costs()
        click.echo(
            f"a legacy write {when}: insert {costs['insert']:.2f} ms, "
            f"update {costs['update']:.2f} ms"
        )

    def reads(self, when: str) -> None:
        for prepare in (True, False):
            times = medians(
                {
                    name: partial(self.connection.execute, query.encode(), prepare=prepare)
                    for name, query in LEGACY_READS.items()
                },
                warm_up=7,
            )
            listed = ", ".join(f"{name} {time:.2f} ms" for name, time in times.items())
            click.echo(f"legacy reads {when}, {'prepared' if prepare else 'unprepared'}: {listed}")

    def position(self) -> int:
        where = "kind = 'items' AND source = 'issues'"
        return int(
            self.value(f"SELECT coalesce(copied_id, 0) FROM wi.adoption_steps WHERE {where}")
        )

    def copy_until(self, last: int) -> None:
        while self.position() < last:
            self.adoption.batch(self.budget)

    def memory(self) -> float:
        return float(self.value("SELECT sum(total_bytes) FROM pg_backend_memory_contexts")) / 2**20

    def rates(self, sample: int) -> dict[str, float]:
        """Issues a second, each way on the next `sample` issues."""
        first = self.position()
        milliseconds = timed(lambda: self.copy_until(first + sample))
        after = self.position()
        rates = {"backfill": (after - first) / milliseconds * 1000}

        def offline() -> None:
            with self.connection.transaction():
                self.connection.execute("SET LOCAL pywi.adopting = 'on'; SET LOCAL jit = off")
                self.connection.execute(OFFLINE, {"after": after, "last": after + sample})

        def row_by_row() -> None:
            for low in range(after + sample, after + 2 * sample, FIXED_BATCH):
                high = min(low + FIXED_BATCH, after + 2 * sample)
                self.connection.execute("SELECT pg_temp.copy_rows(%s::int, %s::int)", [low, high])

        self.connection.execute(ROW_BY_ROW.encode())
        rates["one offline INSERT ... SELECT"] = sample / timed(offline) * 1000
        rates["fixed batches, row by row"] = sample / timed(row_by_row) * 1000
        return rates


@click.command()
@click.option("--issues", type=click.IntRange(min=4000), default=1_000_000, show_default=True)
@click.option("--sample", default=10_000, show_default=True, help="Issues that each rival copies.")
@click.option("--budget", default=100, show_default=True, help="Milliseconds for a batch.")
@server_options
def main(server: Server, issues: int, sample: int, budget: int) -> None:
    """Adoption: the backfill's speed and memory, stalls, the cost of dual writes, and lists."""
    sample = min(sample, issues // 5)
    with server.bench() as bench:
        click.echo(f"{bench.hardware()}; {issues:,} issues")
        connection = bench.owner.connection
        connection.execute((Path(__file__).parent / "legacy.sql").read_bytes())
        connection.execute(DATA.format(issues=issues).encode())
        run = Run(bench, issues, timedelta(milliseconds=budget))
        # The application stays clear of the rivals' samples.
        run.application.issues = issues - 4 * sample
        adoption, application = run.adoption, run.application
        groups = {"root (1,000 projects)": 1, "subgroup (50 projects)": 2}

        def time_lists(way: str, call: Callable[[int], object]) -> None:
            times = medians({name: lambda g=g: call(g) for name, g in groups.items()}, rounds=7)
            for name, milliseconds in times.items():
                click.echo(f"newest 20 open in the {name}, {way}: {milliseconds:.2f} ms")

        def legacy_list(group: int) -> object:
            return connection.execute(LEGACY_LIST, [group]).fetchall()

        time_lists("the table", legacy_list)
        run.reads("before the start")
        run.costs("before the start")
        run.step("start", lambda: adoption.start(read_mapping("gitlab-15")))
        for share in (0.1, 0.25, 0.5, 0.75, 1):
            last = int((issues - 4 * sample) * share)
            run.step("backfill", lambda last=last: run.copy_until(last))
            click.echo(f"    {run.position():,} issues copied; memory {run.memory():.1f} MiB")
        rates = run.rates(sample)
        print_table(
            ["copier", "issues a second", "backfill's speed against it"],
            [(way, round(rate), f"{rates['backfill'] / rate:.2f}x") for way, rate in rates.items()],
            f"Copying a sample of {sample:,} issues into full tables",
        )
        run.step("backfill", lambda: adoption.copy(run.budget))
        run.step("index and statistics", adoption.backfill)
        run.costs("with dual writes")
        run.step("verify", adoption.verify)
        click.echo(f"    {adoption.status()['different_rows']} rows different")
        run.step("cutover", adoption.cutover)
        run.step("finish", adoption.finish)
        run.costs("through the view")
        run.reads("through the view")
        time_lists("the view", legacy_list)
        time_lists("list_items", lambda group: bench.app.list_items(1, group, {"state": "opened"}))
        application.connection.close()

        print_table(
            ["step", "seconds", "writes", "failed", "median ms", "longest ms"],
            [
                (
                    step,
                    round(run.seconds[step], 1),
                    len(waits),
                    application.failures[step],
                    round(statistics.median(waits), 1),
                    round(max(waits), 1),
                )
                for step, waits in application.waits.items()
                if waits
            ],
            "Legacy writes during each step",
        )

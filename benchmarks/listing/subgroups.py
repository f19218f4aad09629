"""A member's page of open items in scopes of every size, beside the three rivals."""

from dataclasses import replace

from benchmarks.harness import Bench, geometric_mean, medians, print_table
from benchmarks.listing.data import ROOT
from benchmarks.listing.rivals import DESIGNS, Case, Scope
from benchmarks.listing.timing import best_rival, full_filter, list_items, race_list

SUBGROUPS = [
    f"{ROOT}/{half}{below}"
    for half in ("busy", "dormant")
    for below in ("/100", "/300", "/1000", "")
]
VARIANTS = [
    (f"{column}_{way}", state)
    for column in ("created", "updated", "closed")
    for way in ("desc", "asc")
    for state in (["closed"] if column == "closed" else ["opened", None])
]
PROJECT = """
    SELECT n.path FROM wi.namespace_counters c JOIN wi.namespaces n ON n.id = c.namespace_id
    WHERE n.root_id = 1 AND c.last_iid > 0 ORDER BY abs(c.last_iid - %s) LIMIT 1
"""


def run(bench: Bench) -> None:
    projects = [bench.owner.connection.execute(PROJECT, [n]).fetchall()[0][0] for n in (10**9, 30)]
    others = [ROOT, f"{ROOT}/busy/25", f"{ROOT}/dormant/25", *projects, "small1"]
    bench.owner.set_member(-1, Scope.at(bench, "small1").id, Case.actor, "reporter")
    names = {projects[0]: "largest project", projects[1]: "small project"}

    table, ratios, behind = [], {variant: list[float]() for variant in VARIANTS}, []
    for path in SUBGROUPS + others:
        scope, name = Scope.at(bench, path), names.get(path, path)
        for size in (20, 100):
            for sort, state in VARIANTS:
                shown = (sort, state) == VARIANTS[0]
                times = race_list(bench, Case(scope, sort=sort, state=state, size=size), shown)
                ratio = best_rival(times) / times["pywi"]
                behind.append((times["pywi"] - best_rival(times), f"{name}, {sort}, {size} rows"))
                if path in SUBGROUPS:
                    ratios[sort, state].append(ratio)
                if shown:
                    figures = [f"{times[design]:.2f}" for design in (*DESIGNS, "pywi")]
                    table.append([name, scope.namespaces, size, *figures, f"{ratio:.1f}x"])

    headers = ["scope", "namespaces", "page", *DESIGNS, "pywi", "best rival / pywi"]
    print_table(headers, table, "The newest open items (ms)")
    print_table(
        ["sort", "state", "geometric mean", "lowest"],
        [
            [sort, state or "both", f"{geometric_mean(r):.1f}x", f"{min(r):.1f}x"]
            for (sort, state), r in ratios.items()
        ],
        "Best rival / pywi, over the eight subgroups and both page sizes",
    )
    overall = geometric_mean([ratio for variant in ratios.values() for ratio in variant])
    print(f"Geometric mean over all of them: {overall:.1f}x")
    print("Furthest behind its best rival: {:+.2f} ms ({})".format(*max(behind)))
    _deep_pages(bench)


def _deep_pages(bench: Bench) -> None:
    table = []
    for path in (ROOT, f"{ROOT}/busy/300", f"{ROOT}/busy", f"{ROOT}/dormant/1000"):
        first = Case(Scope.at(bench, path), state=None)
        after, page = None, 1
        while (
            page < 500
            and (
                found := bench.app.list_items(
                    first.actor, first.scope.id, full_filter(first), after=after
                )
            )[19:]
        ):
            after, page = found[-1].cursor, page + 1
        deep = replace(first, after=after)
        times = medians({"first": list_items(bench, first), "deep": list_items(bench, deep)}, 41)
        table.append([path, f"{times['first']:.2f}", page, f"{times['deep']:.2f}"])
    print_table(["scope", "page 1", "deep page", "its time"], table, "Paging (ms)")

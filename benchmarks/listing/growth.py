"""The default page and the state counts, with a tenth of the items and with all of them."""

from benchmarks.harness import Bench, medians, print_table
from benchmarks.listing.data import REPORTER, ROOT
from benchmarks.listing.rivals import Case, Scope
from benchmarks.listing.timing import Call, list_items, prepared


def _calls(bench: Bench) -> dict[str, Call]:
    calls = {
        f"default page of {path}": list_items(bench, Case(Scope.at(bench, path), state=None))
        for path in (ROOT, f"{ROOT}/busy/300", f"{ROOT}/dormant/1000")
    }
    counts = "SELECT * FROM wi.count_items_by($1, $2, 'state')"
    root = Scope.at(bench, ROOT).id
    return calls | {"state counts": prepared(bench.app.connection, counts, REPORTER, root)}


def run(bench: Bench, tenth: Bench) -> None:
    table = []
    for (name, large), small in zip(_calls(bench).items(), _calls(tenth).values(), strict=True):
        times = medians({"small": small, "large": large}, rounds=101)
        figures = [f"{times['small']:.2f}", f"{times['large']:.2f}"]
        table.append([name, *figures, f"{times['large'] / times['small']:.2f}x"])
    print_table(["call", "a tenth", "all", "growth"], table, "Ten times the items (ms)")

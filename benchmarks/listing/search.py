"""Search of the large root beside a GIN query on its partition, and beside trigram LIKE."""

from benchmarks.harness import Bench, geometric_mean, print_table
from benchmarks.listing import text
from benchmarks.listing.data import ROOT
from benchmarks.listing.rivals import ROWS, Case, Scope, access
from benchmarks.listing.timing import best_rival, list_items, race

TEXT = "(d.title || E'\\n' || coalesce(d.description, '')) COLLATE wi.unicode"
RIVALS = {
    "tsvector GIN": (
        "d.search_vector @@ plainto_tsquery('english', '{}')",
        (text.COMMON_WORD, text.RARE_WORD, text.ABSENT_WORD),
    ),
    "trigram LIKE": (TEXT + " LIKE '%{}%'", (text.COMMON_PAIR, text.RARE_PAIR, text.ABSENT_PAIR)),
}
# The text's index finds the matches, and those are then sorted.
MATCHES = """
    SELECT i.created_at AS key, i.id
    FROM (SELECT d.work_item_id FROM wi.work_item_descriptions d
          WHERE d.root_namespace_id = {root} AND {condition} OFFSET 0) d,
        LATERAL (SELECT * FROM wi.work_items i WHERE i.id = d.work_item_id OFFSET 0) i
    WHERE i.state = 'opened' AND {access} ORDER BY i.created_at DESC, i.id DESC LIMIT 20
"""


def run(bench: Bench) -> None:
    scope = Scope.at(bench, ROOT)
    for name, (condition, words) in RIVALS.items():
        table, ratios = [], []
        for frequency, word in zip(("common", "rare", "absent"), words, strict=True):
            case = Case(scope, filter={"search": word})
            sql = MATCHES.format(
                root=scope.id, condition=condition.format(word), access=access(case)
            )
            times = race(bench, list_items(bench, case), {name: ROWS.format(sql)})
            ratios.append(best_rival(times) / times["pywi"])
            figures = [f"{best_rival(times):.2f}", f"{times['pywi']:.2f}", f"{ratios[-1]:.1f}x"]
            table.append([f"{word} ({frequency})", *figures])
        print_table(["word", name, "pywi", "ratio"], table, "Search (ms)")
        print(f"Geometric mean: {geometric_mean(ratios):.1f}x")

from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

from pywi.cli.database import Database, database_options
from pywi.cli.output import print_json, print_table

_EXAMPLES = 20


@click.command("verify")
@click.option("--repair", is_flag=True, help="Mend derived values from the data they follow from.")
@click.option("--json", "as_json", is_flag=True, help="Print every finding, as JSON.")
@database_options
def command(database: Database, repair: bool, as_json: bool) -> None:
    """Recompute every derived value, and list those that are wrong.

    Exits with 1 if anything is left broken.
    """
    with database.client() as wi:
        wi.connection.execute("SET default_transaction_isolation = 'read committed'")
        mended = wi.repair(wi.system_actor()) if repair else []
        broken = wi.verify()

    if as_json:
        print_json(
            {"mended": [v._asdict() for v in mended], "broken": [v._asdict() for v in broken]}
        )
    else:
        _print("Mended", mended)
        _print("Broken", broken)
        if not broken:
            click.echo("Every invariant holds.")
        elif repair:
            click.echo("What is left is base data, which only you can decide how to change.")
        else:
            click.echo("`pywi verify --repair` mends the derived values.")
    if broken:
        raise click.exceptions.Exit(1)


def _print(title: str, violations: Sequence[Any]) -> None:
    """A table of the first few violations of each invariant."""
    seen: Counter[str] = Counter()
    rows = []
    for violation in violations:
        seen[violation.invariant] += 1
        if seen[violation.invariant] <= _EXAMPLES:
            rows.append(tuple(violation))
    rows += [
        (name, None, f"and {n - _EXAMPLES:,} more") for name, n in seen.items() if n > _EXAMPLES
    ]
    if rows:
        rows.sort(key=lambda row: row[0])
        print_table(["invariant", "id", "detail"], rows, f"{title}: {len(violations):,}")

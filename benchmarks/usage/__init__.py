"""Distinct-user counts beside Redis HyperLogLog, the hll extension and COUNT(DISTINCT)."""

import click

from benchmarks.harness import Server, server_options
from benchmarks.usage.accuracy import report_accuracy
from benchmarks.usage.reads import report_reads
from benchmarks.usage.rivals import add_hll, redis_server
from benchmarks.usage.tracking import report_tracking

PARTS = ("accuracy", "reads", "tracking")


# Debian builds hll for its own PostgreSQL only.
@click.command(context_settings={"default_map": {"postgres": 15}})
@click.option(
    "--scale",
    type=click.FloatRange(0.001),
    default=1.0,
    show_default=True,
    help="1 is 5 million events, and up to 10 million users.",
)
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="Run only this part.")
@server_options
def main(server: Server, scale: float, only: tuple[str, ...]) -> None:
    """Accuracy, read time and storage of usage counts, and what tracking costs a writer."""
    parts = only or PARTS
    # Waiting for the disk at commit would hide what tracking adds.
    with server.bench(synchronous_commit="off") as bench, redis_server() as redis:
        click.echo(bench.hardware())
        if redis:
            click.echo(f"Redis {redis.info()['redis_version']}")
        else:
            click.echo("Redis is left out: install redis-server to compare with it.")
        hll = add_hll(bench)
        if hll:
            click.echo(f"hll {hll}")
        else:
            click.echo("hll is left out: this server lacks it (Debian: postgresql-15-hll).")

        if "tracking" in parts:
            report_tracking(bench, scale)
        if "reads" in parts:
            report_reads(bench, redis, bool(hll), scale)
        if "accuracy" in parts:
            report_accuracy(bench, redis, bool(hll), scale)

from dataclasses import asdict, dataclass
from datetime import date, datetime
from pathlib import Path

import click
from psycopg import IsolationLevel

from pywi.cli.database import Database, database_options
from pywi.cli.output import print_json, print_table, safe
from pywi.client import Client

_BARS = "▁▂▃▄▅▆▇█"


@dataclass(frozen=True)
class Point:
    last_day: date
    users: int | None


@dataclass(frozen=True)
class Figures:
    """A count is None when its days reach back past the retention."""

    name: str
    users_1_day: int | None
    users_7_days: int | None
    users_28_days: int | None
    users_previous_28_days: int | None
    trend: list[Point]


@click.command("usage")
@click.argument("names", nargs=-1)
@click.option("--root", metavar="PATH", help="Count in one top-level group, not the whole install.")
@click.option(
    "--until",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="Last UTC day to count.  [default: today]",
)
@click.option(
    "--weeks",
    type=click.IntRange(1, 520),
    default=12,
    show_default=True,
    help="Length of the trend.",
)
@click.option("--events", is_flag=True, help="Show every event as well as every aggregate.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option(
    "--chart",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.svg",
    help="Also draw the trends in this file.",
)
@database_options
def command(
    database: Database,
    names: tuple[str, ...],
    root: str | None,
    until: datetime | None,
    weeks: int,
    events: bool,
    as_json: bool,
    chart: Path | None,
) -> None:
    """Show the distinct users of each aggregate, or of the events and aggregates in NAMES.

    The trend is the 28-day figure, a week apart.
    """
    if chart and chart.suffix.lower() != ".svg":
        raise click.BadParameter(
            "the chart is SVG, so its name must end in .svg", None, None, "--chart"
        )
    with database.client() as wi:
        wi.connection.isolation_level = IsolationLevel.REPEATABLE_READ
        with wi.connection.transaction():
            root_id = None if root is None else wi.namespace_id(wi.system_actor(), root)
            shown = names or [
                counter.name
                for counter in wi.usage_definitions()
                if events or counter.kind == "aggregate"
            ]
            day = until.date() if until else None
            counters = [_read(wi, name, root_id, day, weeks) for name in shown]

    last_day = counters[0].trend[-1].last_day
    title = f"Distinct users in {root or 'the whole install'} up to {last_day} (UTC)"
    if chart:
        _draw(chart, title, counters)
    if as_json:
        print_json({"root": root, "last_day": last_day, "counters": list(map(asdict, counters))})
    else:
        headers = ["Name", "Day", "7 days", "28 days", "Change", f"{weeks}-week trend"]
        print_table(headers, map(_row, counters), title)


def _read(wi: Client, name: str, root_id: int | None, until: date | None, weeks: int) -> Figures:
    actor = wi.system_actor()

    def trend(window_days: int, points: int = 1, step_days: int = 7) -> list[Point]:
        rows = wi.usage_trend(actor, name, until, root_id, window_days, points, step_days)
        return [Point(row.last_day, row.users) for row in rows]

    previous, current = trend(28, points=2, step_days=28)
    return Figures(
        name, trend(1)[0].users, trend(7)[0].users, current.users, previous.users, trend(28, weeks)
    )


def _row(figures: Figures) -> list[object]:
    now, before = figures.users_28_days, figures.users_previous_28_days
    change = f"{now / before - 1:+.1%}" if now is not None and before else None
    trend = _sparkline([point.users for point in figures.trend])
    return [figures.name, figures.users_1_day, figures.users_7_days, now, change, trend]


def _sparkline(counts: list[int | None]) -> str:
    """Scaled from zero, so that a flat line's noise does not look like a trend."""
    top = max(count or 1 for count in counts)
    return "".join(
        " " if count is None else _BARS[round(count / top * (len(_BARS) - 1))] for count in counts
    )


def _draw(path: Path, title: str, counters: list[Figures]) -> None:
    import pygal

    days = [point.last_day.isoformat() for point in counters[0].trend]
    top = max(point.users or 1 for figures in counters for point in figures.trend)
    chart = pygal.Line(
        title=safe(title),
        y_title="Users in the 28 days up to each date",
        x_labels=days,
        x_labels_major=days[:: -(len(days) // 14 + 1)],
        show_minor_x_labels=False,
        x_label_rotation=30,
        range=(0, max(top, 10)),
        value_formatter=lambda users: f"{users:,.0f}",
        legend_at_bottom=True,
        legend_at_bottom_columns=2,
        truncate_legend=-1,
        margin_bottom=20 + 8 * len(counters),
        style=pygal.style.CleanStyle(background="white", font_family="sans-serif"),
        # Otherwise the file would load a script from the web when it is opened.
        js=[],
    )
    for figures in counters:
        chart.add(safe(figures.name), [point.users for point in figures.trend])
    path.write_bytes(chart.render())

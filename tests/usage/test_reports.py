import json
from datetime import date, timedelta
from xml.etree import ElementTree

import pytest

from pywi import errors

MONDAY = date(2024, 3, 4)


def day(offset):
    return MONDAY + timedelta(offset)


@pytest.fixture
def acme(usage, wi, system):
    """Users 1-3 on Monday and 3-4 on Sunday, folded; 5-10 on the next Monday, outside acme."""
    root = wi.create_namespace(system, "acme")
    usage.track("login", [1, 2, 3], MONDAY, root)
    usage.track("search", [3, 4], day(6), root)
    usage.fold()
    usage.track("login", range(5, 11), day(7))
    return root


def test_views_give_daily_weekly_and_28_day_figures(acme, usage, wi):
    def read(view, column, root=None):
        return wi.sql(
            f"SELECT {column}, users FROM wi.{view} WHERE name = 'active'"
            " AND root_namespace_id IS NOT DISTINCT FROM %s ORDER BY 1",
            [root],
        )

    monthly = [3] * 6 + [4] + [10] * 21 + [8] * 6 + [6]
    for _ in ("before folding", "after"):
        assert read("usage_daily", "day") == [(day(0), 3), (day(6), 2), (day(7), 6)]
        assert read("usage_weekly", "first_day") == [(day(0), 4), (day(7), 6)]
        assert read("usage_weekly", "last_day", acme) == [(day(6), 4)]
        assert read("usage_28_days", "last_day") == [(day(n), u) for n, u in enumerate(monthly)]
        usage.fold()


def test_a_read_only_role_reads_figures_and_views_in_a_read_only_transaction(
    acme, wi, connect, role
):
    wi.sql("SELECT wi._grant(%s::regrole, true)", [role["user"]])
    wi.sql(f'GRANT SELECT ON wi.usage_daily, wi.usage_weekly, wi.usage_28_days TO "{role["user"]}"')
    reporter = connect(**role)
    reporter.sql("SET default_transaction_read_only = on")
    assert reporter.unique_users("active", MONDAY, day(7)) == 10
    assert [
        reporter.value(f"SELECT max(users) FROM wi.{view}")
        for view in ("usage_daily", "usage_weekly", "usage_28_days")
    ] == [6, 6, 10]
    reporter.connection.close()


def test_a_trend_is_for_a_roots_owners_and_the_system_actor(acme, wi, system):
    owner, maintainer, stranger = (wi.create_user(system, name) for name in ("o", "m", "s"))
    wi.set_member(system, acme, owner, "owner")
    wi.set_member(system, acme, maintainer, "maintainer")
    assert wi.usage_trend(owner, "active", day(7), acme, window_days=7, points=2) == [
        (day(-6), day(0), 3),
        (day(1), day(7), 2),
    ]
    for actor, root, error in [
        (maintainer, acme, errors.Forbidden),
        (stranger, acme, errors.NotFound),
        (owner, None, errors.Forbidden),
        (None, None, errors.Forbidden),
    ]:
        with pytest.raises(error):
            wi.usage_trend(actor, "active", day(7), root)


def test_the_command_prints_a_row_and_a_trend_for_each_aggregate(acme, cli):
    lines = cli("usage", "--until", day(34), "--weeks", 6).output.splitlines()
    assert lines[0] == "Distinct users in the whole install up to 2024-04-07 (UTC)"
    rows = {line.split()[0]: line.split()[1:] for line in lines[3:]}
    assert rows["active"] == ["0", "0", "6", "+50.0%", "▁▄███▅"]
    assert rows["xmau_plan"] == ["0", "0", "0", "▁▁▁▁▁▁"]
    assert "login" not in rows
    assert "login" in cli("usage", "--events").output


def test_the_command_prints_json_for_one_root(acme, cli):
    result = cli("usage", "active", "--root", "acme", "--until", day(7), "--weeks", 2, "--json")
    assert json.loads(result.output) == {
        "root": "acme",
        "last_day": "2024-03-11",
        "counters": [
            {
                "name": "active",
                "users_1_day": 0,
                "users_7_days": 2,
                "users_28_days": 4,
                "users_previous_28_days": 0,
                "trend": [
                    {"last_day": "2024-03-04", "users": 3},
                    {"last_day": "2024-03-11", "users": 4},
                ],
            }
        ],
    }


def test_the_command_draws_a_chart_that_loads_nothing(acme, cli, tmp_path):
    chart = tmp_path / "usage.svg"
    assert cli("usage", "--until", day(7), "--chart", chart).exit_code == 0
    svg = ElementTree.parse(chart).getroot()
    assert {"active", "xmau_plan", "2024-03-11"} <= set(svg.itertext())
    assert not any("href" in key for element in svg.iter() for key in element.attrib)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nope"], 'no usage event or aggregate named "nope"'),
        (["--root", "nope"], "not found"),
        (["--chart", "usage.png"], "must end in .svg"),
        (["--chart", "no/such/folder/usage.svg"], "No such file"),
        (["--until", "0001-01-05"], "not in the years 1 to 9999"),
    ],
)
def test_the_command_explains_bad_input(cli, arguments, message):
    result = cli("usage", *arguments)
    assert result.exit_code != 0
    assert message in result.output

import json
import subprocess

import pytest

from pywi.deploy.names import rename
from pywi.server import binaries
from tests.support.manual import PAGES, examples

# These must work for a reader who has run only `pywi demo`. Other pages assume the example data.
SELF_CONTAINED = {"README.md", "docs/tutorial.md", "docs/concepts.md"}
END = "-- end of example --"


def run_in_psql(session, found):
    """What psql prints for each example, errors included, in one session."""
    script = "".join(f"{rename(each.code, session.schema)}\\echo {END}\n" for each in found)
    printed = subprocess.run(
        [binaries.find() / "psql", "--no-psqlrc", "--quiet", "--dbname", session.dsn],
        input=script,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=True,
    ).stdout
    *outputs, rest = printed.split(END)
    assert rest.strip() == "", "the last example lacks its semicolon"
    return outputs


def lines(text):
    return [line.strip() for line in text.splitlines() if line.strip()]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "sql")])
def test_a_pages_sql_runs_in_order_and_prints_what_the_page_shows(wi, cli, page):
    found = examples(page, "sql")
    if page not in SELF_CONTAINED:
        found = examples("docs/concepts.md", "sql") + found
    if page == "README.md" or any("demo" in example.code for example in found):
        assert cli("demo").exit_code == 0

    for example, printed in zip(found, run_in_psql(wi, found), strict=True):
        where = f"{page}:{example.line}\n{example.code}\n{printed}"
        shown = lines(example.output)
        assert "\n".join(shown) in "\n".join(lines(printed)), where
        failures = [line for line in lines(printed) if line.startswith(("ERROR:", "invalid com"))]
        assert set(failures) <= set(shown), where


def test_the_example_scheme_applies(wi, org):
    [example] = examples("docs/schemes.md", "json")
    scheme = json.loads(example.code)
    wi.apply_scheme(org.maintainer, org.acme, scheme)
    assert [s.name for s in wi.list_statuses(org.guest, org.acme)] == ["Open", "Mitigated"]
    assert wi.apply_scheme(org.maintainer, org.acme, scheme) == []


def test_the_example_of_an_applications_test_passes(pywi_client):
    defined = {}
    exec(examples("docs/testing.md", "python")[0].code, defined)
    defined["test_only_members_see_an_item"](pywi_client)

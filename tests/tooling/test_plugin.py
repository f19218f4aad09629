import sys

from tests.support.releases import run

CONFTEST = """
import psycopg, pytest

@pytest.fixture(scope="session")
def pywi_template(pywi_template):
    with psycopg.connect(pywi_template.dsn) as connection:
        connection.execute("CREATE TABLE public.mine (item bigint REFERENCES wi.work_items)")
    return pywi_template
"""
TESTS = """
import pytest

@pytest.mark.parametrize("again", range(2))
def test_each_test_starts_afresh(pywi_client, again):
    assert pywi_client.create_namespace(pywi_client.system_actor(), "acme") == 1
    assert pywi_client.connection.execute("TABLE mine").fetchall() == []
"""


def test_an_applications_suite_gets_fresh_installs_with_its_own_tables(tmp_path, pywi_server):
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "test_app.py").write_text(TESTS)
    options = ["--pywi-dsn", pywi_server, "--pywi-schema", "wi"]
    assert "2 passed" in run(sys.executable, "-m", "pytest", *options, cwd=tmp_path)

import sys
from datetime import date

import psycopg
import pytest
from psycopg.rows import dict_row

from pywi import errors
from tests.support.organisation import SYSTEM, organisation
from tests.support.releases import run


def test_an_engine_error_is_raised_as_its_class_with_its_hint(wi):
    with pytest.raises(errors.NotFound, match=r"^gone$") as caught:
        wi.call("_fail", "not_found", "gone", hint="Look again.")
    assert (caught.value.sqlstate, caught.value.hint) == ("WI004", "Look again.")


def test_every_documented_error_has_a_class_of_its_name(wi):
    documented = {
        code: name.title().replace("_", "")
        for code, name in wi.sql("SELECT code, name FROM wi.error_codes")
    }
    assert {code: error.__name__ for code, error in errors.BY_SQLSTATE.items()} == documented


def test_an_application_role_calls_public_functions(app):
    assert app.system_actor() == -1


def test_arguments_go_by_position_or_name_with_the_functions_own_types(wi):
    wi.sql("""
        CREATE FUNCTION wi.echo(
            a bigint, b jsonb = '1', c text[] = NULL, d numeric = 0,
            OUT x text, OUT y text)
        LANGUAGE sql AS $$ SELECT concat_ws('|', a, b, c, d), pg_typeof(a)::text $$""")
    assert wi.echo(1) == ("1|1|0", "bigint")
    assert wi.echo(1, None).x == "1|0"
    assert wi.echo(1, d=1.5, c=("%s", "'")).x == "1|1|{%s,'}|1.5"
    assert (
        wi.echo(a=2**40, b=[{"day": date(2027, 1, 2)}]).x == f'{2**40}|[{{"day": "2027-01-02"}}]|0'
    )
    assert wi.echo(1, "text").x == '1|"text"|0'


def test_results_are_a_scalar_a_list_or_nothing(wi):
    org = organisation(wi)
    item = {"namespace_id": org.api, "type": "issue", "title": "Title"}
    [first] = wi.create_items(SYSTEM, [item])
    assert wi.item_id(SYSTEM, "acme/platform/api#1") == first
    assert wi.create_items(SYSTEM, []) == []
    assert wi.delete_item(SYSTEM, first) is None


def test_a_mistaken_call_fails_without_touching_anything(wi):
    with pytest.raises(AttributeError, match="no function nonsense"):
        wi.nonsense()
    with pytest.raises(TypeError, match="takes 0 arguments"):
        wi.system_actor(1)
    with pytest.raises(TypeError, match="'actor'"):
        wi.get_item(SYSTEM, actor=SYSTEM)
    with pytest.raises(TypeError, match=r"create_item\(\) is missing 'namespace_id', 'title'$"):
        wi.create_item(SYSTEM, type="issue")
    with pytest.raises(psycopg.errors.InvalidTextRepresentation):
        wi.delete_item(SYSTEM, 1.4)


def test_the_connections_own_row_factory_does_not_matter(connect):
    assert connect(row_factory=dict_row).system_actor() == SYSTEM


def test_the_client_and_the_plugin_load_no_pglast():
    code = (
        "import sys, pywi.client, pywi.errors, pywi.pytest_plugin; print('pglast' in sys.modules)"
    )
    assert run(sys.executable, "-c", code) == "False\n"

import pytest

from pywi import errors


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

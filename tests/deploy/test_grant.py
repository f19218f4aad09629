import pytest
from psycopg.errors import InsufficientPrivilege

from tests.support.organisation import organisation


def test_a_granted_role_has_the_public_functions_and_nothing_else(wi, cli, connect, role):
    org = organisation(wi)
    wi.sql(f"GRANT SELECT ON wi.work_items TO {role['user']}")
    assert cli("grant", role["user"]).exit_code == 0
    app = connect(**role)
    item = app.create_item(org.developer, org.api, "issue", "Title")
    assert app.get_item(org.developer, item)["title"] == "Title"
    for forbidden in ["TABLE wi.work_items", "TABLE wi.error_codes", "SELECT wi._catalog()"]:
        with pytest.raises(InsufficientPrivilege):
            app.sql(forbidden)


def test_a_read_only_grant_takes_the_writers_away(wi, cli, connect, role):
    org = organisation(wi)
    item = wi.create_item(org.developer, org.api, "issue", "Title")
    cli("grant", role["user"])
    cli("grant", role["user"], "--read-only")
    app = connect(**role)
    assert app.get_item(org.developer, item)["title"] == "Title"
    with pytest.raises(InsufficientPrivilege):
        app.delete_item(org.owner, item)


def test_an_unknown_role_public_and_the_owner_are_refused(wi, cli):
    for name, message in [
        ('no"such; --', "does not exist"),
        ("public", "does not exist"),
        (wi.connection.info.user, "owns the install"),
    ]:
        result = cli("grant", name)
        assert (result.exit_code, message in result.output) == (1, True), result.output

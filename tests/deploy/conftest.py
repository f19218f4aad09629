import pytest

from pywi.deploy.install import install
from tests.support.toy import SCHEMA, plan


@pytest.fixture
def db(blank):
    """The made-up engine with five things in it, beside a schema for its user's objects."""
    session = blank(SCHEMA)
    install(session.connection, plan())
    session.sql("SELECT wi.add(n) FROM generate_series(1, 5) n; CREATE SCHEMA mine")
    return session

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from pywi import errors
from pywi.server import account
from tests.support.organisation import organisation


@pytest.fixture
def pooled_dsn(wi, need):
    """PgBouncer in transaction mode, with one server connection for all its clients."""
    pgbouncer = need(shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer"), "PgBouncer")
    server = " ".join(f"{key}={value}" for key, value in conninfo_to_dict(wi.dsn).items())
    with tempfile.TemporaryDirectory() as folder:
        account.hand_over(Path(folder))
        settings = Path(folder) / "pgbouncer.ini"
        settings.write_text(
            f"[databases]\napp = {server}\n[pgbouncer]\nunix_socket_dir = {folder}\n"
            "listen_port = 6432\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
            "log_connections = 0\nlog_disconnections = 0\n"
        )
        options = {"stderr": subprocess.PIPE, "text": True, **account.process_options()}
        with subprocess.Popen([pgbouncer, settings], **options) as process:
            assert any("process up" in line for line in process.stderr)
            try:
                yield make_conninfo(host=folder, port=6432, dbname="app")
            finally:
                process.kill()


def test_actors_take_turns_on_one_server_connection_and_nothing_carries_over(
    wi, another, pooled_dsn
):
    org = organisation(wi)
    # PgBouncer follows prepared statements only from version 1.21.
    owner, stranger = (another(wi, pooled_dsn, prepare_threshold=None) for _ in range(2))
    assert owner.value("SELECT pg_backend_pid()") == stranger.value("SELECT pg_backend_pid()")
    settings = "SELECT name, setting FROM pg_settings WHERE setting <> reset_val"
    before = stranger.sql(settings)

    for number in range(1, 9):
        with owner.connection.transaction():
            item = owner.create_item(org.owner, org.api, "issue", "Secret", {"confidential": True})
            owner.update_item(org.owner, item, {"labels": ["bug"]})
        with pytest.raises(errors.NotFound):
            stranger.get_item(org.stranger, item)
        assert stranger.list_items(org.guest, org.acme) == []
        assert len(owner.list_items(org.owner, org.acme)) == number
        assert stranger.count_items(None, None) == 0
        stranger.maintain()

    assert stranger.sql(settings) == before
    assert (
        stranger.sql("SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()")
        == []
    )
    assert stranger.value("SELECT pg_my_temp_schema()") == 0

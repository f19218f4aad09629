import pytest

from tests.support.imports import Importer


@pytest.fixture
def load(cli, wi, tmp_path):
    return Importer(cli, wi, tmp_path)

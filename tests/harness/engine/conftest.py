import sys

import pytest

from tests import postgres


@pytest.fixture(scope="session")
def socket_folder():
    if postgres.BIN is None or sys.platform == "win32":
        pytest.skip("needs PostgreSQL")
    with postgres.server() as folder:
        yield folder


@pytest.fixture
def address(socket_folder):
    return f"host={socket_folder} port=5432 user=tests dbname=postgres"

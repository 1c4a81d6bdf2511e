import pytest

from tests.databases import Database
from tests.project import Project
from tools import servers


def on(*kinds):
    """Parameters for the `db` fixture. Tests of one server stay with one worker, so that it starts only once."""
    return [pytest.param(kind, marks=pytest.mark.xdist_group(kind.removesuffix("-odbc"))) for kind in kinds]


def only(*kinds):
    return pytest.mark.parametrize("db", on(*kinds), indirect=True)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres("fsync=off") as server:
        yield server


@pytest.fixture(scope="session")
def mysql():
    with servers.mysql() as server:
        yield server


@pytest.fixture(scope="session")
def minio():
    with servers.minio() as server:
        yield server


@pytest.fixture
def db(request, tmp_path):
    product = request.param.removesuffix("-odbc")
    database = Database(request.param, tmp_path, None if product == "sqlite" else request.getfixturevalue(product))
    yield database
    database.connection.close()

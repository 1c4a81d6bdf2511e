import signal

import pytest

from tests.databases import Database, TrinoSchema
from tests.lake import Engines, Table
from tests.project import Project
from tools import servers
from tools.trino import cluster

# A shell starts a background job with SIGINT ignored. The programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="add the tests that need Trino")
    parser.addoption("--mixes", default="0:4", metavar="FIRST:COUNT", help="the seeds of test_mixes.py")


def pytest_generate_tests(metafunc):
    if "mix_seed" in metafunc.fixturenames:
        first, count = map(int, metafunc.config.getoption("--mixes").split(":"))
        metafunc.parametrize("mix_seed", range(first, first + count))


def pytest_collection_modifyitems(config, items):
    def needs_trino(item):
        return any(mark.args == ("trino",) for mark in item.iter_markers("xdist_group"))

    if config.getoption("--all"):
        items.sort(key=needs_trino, reverse=True)  # the longest group starts first
    else:
        items[:] = [item for item in items if not needs_trino(item)]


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
    with servers.postgres("fsync=off", "wal_level=logical", "max_replication_slots=50") as server:
        yield server


@pytest.fixture(scope="session")
def mysql():
    with servers.mysql(*servers.BINLOG) as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with servers.mariadb(*servers.BINLOG) as server:
        yield server


@pytest.fixture(scope="session")
def minio():
    with servers.minio() as server:
        yield server


@pytest.fixture(scope="session")
def azurite():
    with servers.azurite() as server:
        yield server


@pytest.fixture(scope="session")
def lake_engines():
    with Engines() as engines:
        yield engines


@pytest.fixture
def lake(project, lake_engines):
    """Gives the project's Delta table of a name."""
    return lambda name="lake": Table(lake_engines, project.dir / name)


@pytest.fixture(scope="session")
def trino(minio):
    with cluster(minio) as server:
        yield server


@pytest.fixture
def db(request, tmp_path):
    product = request.param.removesuffix("-odbc")
    server = None if product == "sqlite" else request.getfixturevalue(product)
    if product == "trino":
        yield TrinoSchema(server)
    else:
        database = Database(request.param, tmp_path, server)
        yield database
        database.close()

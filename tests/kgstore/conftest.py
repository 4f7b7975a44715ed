import pytest

from kgstore.connecting import open_graph_store
from kgstore.servers import Servers
from tests.bolt import use_empty_database


@pytest.fixture
def database(home, monkeypatch):
    """An empty database on the test server, which commands then use."""
    return use_empty_database(monkeypatch)


@pytest.fixture(params=["embedded", pytest.param("neo4j", marks=pytest.mark.server)])
def store(request, home):
    """Each graph store in turn, empty. Commands use it too."""
    if request.param == "neo4j":
        request.getfixturevalue("database")
    return open_graph_store(home, Servers.from_environment())

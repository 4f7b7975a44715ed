"""Choosing the graph store."""

from pathlib import Path

from kgstore.embedded.store import EmbeddedStore
from kgstore.servers import Servers
from kgstore.store import GraphStore


def open_graph_store(home: Path, servers: Servers) -> GraphStore:
    if not servers.neo4j_uri:
        return EmbeddedStore(home)
    from kgstore.neo4j.connection import Connection
    from kgstore.neo4j.store import Neo4jStore

    connection = Connection(
        servers.neo4j_uri, servers.neo4j_username, servers.neo4j_password, servers.neo4j_database
    )
    shared = (servers.neo4j_shared or "").lower() in ("1", "true", "yes")
    return Neo4jStore(connection, home / "cache", shared, (servers.neo4j_search or "auto").lower())

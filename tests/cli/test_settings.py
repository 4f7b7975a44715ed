"""Variables as a file of them, or a person, may give them."""

from kgstore.servers import Servers
from retrieval.knowledge import KnowledgeBase


def test_line_ends_spaces_and_case_change_nothing(home, monkeypatch):
    given = {
        "HOME": f"{home} \r",
        "PARSER": "Stanza\r",
        "NEO4J_URI": " bolt://localhost\r",
        "NEO4J_DATABASE": "facts\r",
        "NEO4J_SEARCH": "Snapshot",
        "NEO4J_PASSWORD": "ends in a space \r",
        "OPENSEARCH_URL": "\r",
    }
    for name, value in given.items():
        monkeypatch.setenv(f"WHYPATH_{name}", value)
    knowledge = KnowledgeBase()  # It connects only when it is read.
    assert (knowledge.home, knowledge.parser) == (home, "stanza")
    assert knowledge.store.location == "bolt://localhost/facts"
    servers = Servers.from_environment()
    assert (servers.neo4j_password, servers.opensearch_url) == ("ends in a space ", None)

"""What only a server needs: other people's data, accounts, snapshots, and copying a graph."""

import os
import socket
import socketserver
import threading

import pytest

from kgstore.connecting import open_graph_store
from kgstore.errors import InputError, StoreError
from kgstore.manifest import Selection
from kgstore.neo4j import queries
from kgstore.neo4j.connection import Connection
from kgstore.paths import PathBudget, PathQuery
from kgstore.servers import Servers
from tests.bolt import raw_counts
from tests.graphs import brute_force, found_paths, put, random_facts, table, tsv

server = pytest.mark.server
PETS = [("cat", "IsA", "pet"), ("dog", "IsA", "pet")]
FILMS = """
CREATE (ann:Person {name: 'Ann', born: 1970, tags: ['tall', 'calm']}), (twin:Person {name: 'Ann'}),
       (film:Movie {title: 'Up', born: 2009}), (city:City {code: 'OSL'}),
       (ann)-[:ACTED_IN {weight: 3}]->(film), (twin)-[:LIVES_IN]->(city), (twin)-[:SAW]->(film)"""


def opened(home):
    return open_graph_store(home, Servers.from_environment())


def everything(database):
    nodes = database.read("MATCH (n) WHERE NOT n:WhypathManifest RETURN labels(n), properties(n)")
    edges = database.read("MATCH (a)-[r]->(b) RETURN a.name, type(r), properties(r), b.name")
    return sorted(map(str, nodes + edges))


@pytest.fixture
def spied(monkeypatch):
    """The queries that are read."""
    sent, read = [], Connection.read
    monkeypatch.setattr(
        Connection, "read", lambda self, q, **values: sent.append(q) or read(self, q, **values)
    )
    return sent


@server
def test_other_data_needs_a_flag_and_is_never_changed(database, whypath, saved, printed):
    database.change("CREATE (:Concept {name: 'cat', loads: [1]})-[:IsA]->(:Concept {name: 'toy'})")
    before, file = everything(database), saved("pets.tsv", tsv(PETS))
    assert "--neo4j-shared" in whypath("load", "triples", file, status=1).stderr
    assert database.read(queries.STATE) == []
    whypath("load", "triples", file, "--neo4j-shared")
    assert [fact["tail"] for fact in printed("neighbors", "cat")] == ["pet"]
    assert printed("stats")["concepts"] == 3
    whypath("unload", "pets")
    assert everything(database) == before


@server
def test_a_users_own_relationship_to_a_concept_survives_unloading(database, whypath, saved):
    whypath("load", "triples", saved("pets.tsv", tsv(PETS)))
    database.change("MATCH (c:Concept {name: 'cat'}) CREATE (:Person {name: 'Ann'})-[:LIKES]->(c)")
    whypath("unload", "pets")
    assert database.read("MATCH (a)-[r]->(b) RETURN a.name, b.name") == [["Ann", "cat"]]
    assert raw_counts(database) == (1, 1)


@server
def test_reading_opens_no_write_transaction(database, whypath, saved, tmp_path, monkeypatch):
    whypath("load", "triples", saved("pets.tsv", tsv(PETS)))
    monkeypatch.delattr(Connection, "write")
    monkeypatch.setenv("WHYPATH_HOME", str(tmp_path / "another machine"))
    for search in ("live", "snapshot"):
        assert "pet" in whypath("paths", "cats", "dog", "--neo4j-search", search).stdout
    for command in (["stats"], ["cypher", "RETURN 1"], ["export", tmp_path / "out"]):
        assert whypath(*command).stdout


@server
def test_many_questions_use_a_snapshot_that_follows_the_server(database, home, spied):
    query, budget = PathQuery(["c1", "c2"], ["c3"]), PathBudget()
    for seed in (1, 2):
        put(opened(home / "elsewhere"), "random", facts := random_facts(seed))
        for requests, copies, asks in [(40, True, False), (40, False, False), (1, False, True)]:
            spied.clear()
            found = opened(home).graph(Selection()).paths([[query]] * requests, budget)
            assert found_paths(found[-1]) == brute_force(facts, query, budget)
            assert (queries.FACTS_FROM in spied, queries.paths(3) in spied) == (copies, asks)


@server
def test_a_search_does_not_walk_through_a_hub_that_cannot_help(database, home, monkeypatch):
    facts = [("hub", "R", f"leaf {number}") for number in range(500)]
    facts += [("s", "R", "hub"), ("t", "R", "leaf 0"), ("t", "R", "hub")]
    facts += [f for n in "12" for f in [("s", "R", n), (n, "R", n + n), (n + n, "R", "t")]]
    put(opened(home), "star", facts := table(facts).rows())
    graph, walked = opened(home).graph(Selection()), []

    def read(query, read=graph._read, **parameters):
        walked.extend(parameters["nears"] if query == queries.paths(3) else ())
        return read(query, **parameters)

    monkeypatch.setattr(graph, "_read", read)
    query, budget = PathQuery(["s"], ["t"]), PathBudget(3, 2)
    assert found_paths(graph.paths([[query]], budget)[0]) == brute_force(facts, query, budget)
    assert 0 < max(part["high"] for part in walked) < 6 + (502**2).bit_length()


@server
def test_a_graph_says_when_its_source_has_gone(database, home):
    put(store := opened(home), "pets", PETS)
    graph = store.graph(Selection())
    put(store, "more", [("cat", "IsA", "animal")])
    assert len(graph.neighbors("cat")) == 1
    put(store, "pets", PETS[1:])
    with pytest.raises(StoreError, match="Run the command again"):
        graph.neighbors("cat")


@server
def test_facts_edited_on_the_server_are_not_exported_as_loaded(database, whypath, saved, tmp_path):
    whypath("load", "triples", saved("pets.tsv", tsv(PETS)))
    database.change("MATCH (:Concept {name: 'cat'})-[r]->() DELETE r")
    assert "have changed" in whypath("export", tmp_path / "out", status=1).stderr


@server
def test_a_wrong_password_is_named_and_not_shown(database, whypath, monkeypatch):
    monkeypatch.setenv("WHYPATH_NEO4J_PASSWORD", "open-sesame")
    output = whypath("stats", status=1).output
    assert "WHYPATH_NEO4J_PASSWORD" in output and "sesame" not in output


@server
def test_an_account_in_the_address_is_used_and_not_shown(database, whypath, saved, monkeypatch):
    name, password = (os.environ[f"WHYPATH_NEO4J_{part}"] for part in ("USERNAME", "PASSWORD"))
    monkeypatch.delenv("WHYPATH_NEO4J_PASSWORD")
    uri = os.environ["WHYPATH_NEO4J_URI"].replace("://", f"://{name}:{password}@")
    result = whypath("--neo4j-uri", uri, "load", "triples", saved("pets.tsv", tsv(PETS)))
    assert database.location in result.stdout and password not in result.output


@pytest.mark.parametrize("listening", [False, True])
def test_a_server_that_is_down_or_silent_is_reported(whypath, monkeypatch, listening):
    monkeypatch.setattr("kgstore.neo4j.connection.CONNECT_SECONDS", 0.3)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listening:
            own.listen()
        address = f"127.0.0.1:{own.getsockname()[1]}"
        monkeypatch.setenv("WHYPATH_NEO4J_URI", f"bolt://me:se/s@me@{address}")
        for command in ("stats", "doctor"):
            output = whypath(command, status=1).output
            assert f"Cannot reach bolt://{address}" in output and "se/s" not in output


@server
def test_a_server_that_is_too_old_gets_no_load(database, whypath, saved, monkeypatch):
    monkeypatch.setattr("kgstore.neo4j.connection.OLDEST", (9999, 0))
    assert "Upgrade it" in whypath("load", "triples", saved("pets.tsv", tsv(PETS)), status=1).stderr
    assert database.read(queries.STATE) == []


def test_the_browsers_port_is_not_taken_for_bolt(whypath):
    class Web(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(100)
            self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Web) as web:
        threading.Thread(target=web.handle_request).start()
        uri = f"bolt://127.0.0.1:{web.server_address[1]}"
        assert "Check the address" in whypath("stats", "--neo4j-uri", uri, status=1).stderr


def test_a_port_that_does_not_exist_is_refused():
    with pytest.raises(InputError, match="looks like"):
        Connection("bolt://localhost:76870")


@pytest.mark.parametrize(
    ("code", "remedy"),
    [
        ("Neo.ClientError.Security.CredentialsExpired", "wants a new password"),
        ("Neo.ClientError.Security.AuthenticationRateLimit", "Wait"),
        ("Neo.ClientError.Security.Forbidden", "Use an account that may"),
        ("Neo.ClientError.General.ForbiddenOnReadOnlyDatabase", "Use an account that may"),
        ("Neo.ClientError.Transaction.TransactionTimedOutClientConfiguration", "Ask for less"),
        ("Neo.TransientError.General.MemoryPoolOutOfMemoryError", "memory"),
    ],
)
def test_neo4js_status_codes_get_their_remedies(code, remedy):
    assert remedy in Connection("bolt://localhost")._refusal(code, "")


@pytest.mark.parametrize("uri", ["me:sesame@host", "http://me:sesame@host", "bolt://me:sesame"])
def test_a_malformed_address_is_not_repeated(whypath, uri):
    output = whypath("stats", "--neo4j-uri", uri, status=1).output
    assert "neo4j://localhost:7687" in output and "sesame" not in output


def test_another_programs_variable_redirects_nothing(whypath, saved, home, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", "not an address")
    assert str(home) in whypath("load", "triples", saved("pets.tsv", tsv(PETS))).stdout


@pytest.fixture
def copy(database, whypath, monkeypatch):
    """Run `load neo4j` from a database of films into the embedded store."""
    database.change(FILMS)
    before, own = everything(database), Servers.from_environment()
    monkeypatch.delenv("WHYPATH_NEO4J_URI")
    place = own.neo4j_uri, "--username", own.neo4j_username, "--database", own.neo4j_database
    yield lambda *options, status=0: whypath(
        "load", "neo4j", *place, *options, status=status, stdin=f"{own.neo4j_password}\n"
    )
    assert everything(database) == before and database.read(queries.STATE) == []


@server
def test_a_copy_keeps_namesakes_apart_and_counts_nameless_nodes(copy, loaded, printed):
    result = copy()
    assert loaded("head", "relation", "tail", "weight") == [
        ("Ann", "ACTED_IN", "Up", 3.0),
        ("Ann", "SAW", "Up", 1.0),
    ]
    assert printed("stats")["concepts"] == 3
    assert "1 City" in result.stderr and "City.code" in result.stderr
    assert "Dropped 1: a relationship of a node with no name" in result.stdout


@server
def test_options_choose_names_and_facts(copy, loaded, printed):
    facts = "--fact-property", "Person.born", "--fact-property", "tags", "--label-facts"
    copy("--name-property", "City.code", *facts, "--by-name", "--source", "films")
    assert {" ".join(fact) for fact in loaded()} == {
        *("Ann ACTED_IN Up", "Ann SAW Up", "Ann LIVES_IN OSL", "Ann born 1970", "Ann tags tall"),
        *("Ann tags calm", "Ann IsA Person", "Up IsA Movie", "OSL IsA City"),
    }
    assert len(printed("neighbors", "ann")) == 7


@server
def test_a_dry_run_or_a_mistyped_property_loads_nothing(copy, home):
    shown = copy("--dry-run").stdout
    assert "Would load 2 facts" in shown and "ACTED_IN" in shown
    assert not home.exists()
    assert "Person.born" in copy("--fact-property", "bron", status=1).stderr
    assert "'Weight'" in copy("--weight-property", "Weight", status=1).stderr
    assert not (home / "manifest.json").exists()

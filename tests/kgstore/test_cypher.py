import csv
import json
import os
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from cli.cypher import _shell
from kgstore.cypher import reading_statement, statements
from kgstore.embedded.store import EmbeddedStore
from kgstore.errors import InputError, WhypathError
from kgstore.manifest import Selection
from kgstore.neo4j import queries
from kgstore.paths import MAX_HOPS
from tests.graphs import put

PAGE = (Path(__file__).parents[2] / "docs" / "cypher.md").read_text()
RECIPES = re.findall(r"```cypher\n(.*?)```", PAGE, re.DOTALL)
MUSIC = [
    ("guitar", "UsedFor", "music", 2),
    ("guitar", "UsedFor", "fun"),
    ("guitar", "IsA", "instrument"),
    ("piano", "IsA", "instrument"),
    ("instrument", "IsA", "tool"),
    ("instrument", "UsedFor", "music"),
]


@pytest.fixture
def music(store):
    put(store, "music", MUSIC)
    put(store, "shop", [("piano", "IsA", "instrument"), ("Bass Guitar", "costs", "=1+1")])


def chain(*facts):
    parts = [{"name": facts[0][0]}]
    for head, relation, tail, *weight in facts:
        stated = {"head": head, "relation": relation, "tail": tail, "source": "music"}
        parts += [stated | {"weight": weight[0] if weight else 1}, {"name": tail}]
    return parts


def test_every_recipe_gives_its_rows(music, printed):
    assert [[tuple(row.values()) for row in printed("cypher", query)] for query in RECIPES] == [
        [("music", 2), ("fun", 1)],
        sorted(fact[:3] for fact in MUSIC[:3]),
        [("instrument",)],
        [("instrument",), ("tool",)],
        [(chain(MUSIC[0]),), (chain(MUSIC[2], MUSIC[5]),)],
        [("Bass Guitar",), ("guitar",)],
        [("music", "IsA", 3), ("music", "UsedFor", 3), ("shop", "IsA", 1), ("shop", "costs", 1)],
        [("instrument", 5), ("guitar", 3), ("music", 2)],
        [("piano", "IsA", "instrument")],
    ]


def test_the_notebook_recipe_gives_a_py2neo_subgraph(home):
    pytest.importorskip("py2neo")
    put(EmbeddedStore(home), "music", MUSIC)
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names := {})
    subgraph = names["subgraph"]
    facts = {
        (r.start_node["name"], type(r).__name__, r.end_node["name"]) for r in subgraph.relationships
    }
    assert facts == {MUSIC[number][:3] for number in (0, 2, 5)}
    assert {node["name"]: (node["in_question"], node["choices"]) for node in subgraph.nodes} == {
        "guitar": (True, []),
        "instrument": (False, []),
        "music": (False, ["A"]),
    }


def test_limits_parameters_and_formats(music, whypath):
    query = "MATCH (c:Concept) WHERE c.name <> $x RETURN c.name AS name, $n AS n ORDER BY name"
    arguments = "cypher", query, "--param", "x=fun", "--param", "n:=-1970", "--limit", 2
    result = whypath(*arguments, "--csv")
    assert list(csv.reader(result.stdout.splitlines())) == [
        ["name", "n"],
        ["'=1+1", "-1970"],
        ["Bass Guitar", "-1970"],
    ]
    assert "--limit" in result.stderr
    assert whypath(*arguments).stdout.split()[:4] == ["name", "n", "=1+1", "-1970"]
    assert "NAME=TEXT" in whypath("cypher", query, "--param", "x", status=2).stderr
    assert "rejected" in whypath("cypher", "MATCH (c RETURN c", status=1).stderr


def test_statements_come_from_standard_input(music, whypath):
    script = "// first; \nRETURN 'a;\nb' AS x;\nRETURN\n2 AS x"
    lines = whypath("cypher", "--json", stdin=script).stdout.splitlines()
    assert list(map(json.loads, lines)) == [[{"x": "a;\nb"}], [{"x": 2}]]


def test_a_semicolon_in_an_open_quote_or_comment_ends_nothing():
    first = ["RETURN 'a;\n", *[r"\';" "\n"] * 20_000, "' /* it's\n", ";\n", "*/, `;\n", "`; // '\n"]
    assert list(statements([*first, "RETURN 2"])) == ["".join(first), "RETURN 2"]


def test_a_script_may_be_saved_as_windows_does(whypath):
    script = "RETURN 'é' AS x;\r\n"
    assert "é" in whypath("cypher", stdin=script.encode("utf-8-sig")).stdout
    assert "--encoding" in whypath("cypher", stdin=script.encode("utf-16"), status=1).stderr
    assert "é" in whypath("cypher", "--encoding", "utf-16", stdin=script.encode("utf-16")).stdout


@pytest.mark.parametrize("pattern", ["[*1..3]", "[r:IsA|UsedFor * ..3]"])
def test_a_chain_takes_no_fact_twice(store, printed, pattern):
    put(store, "music", MUSIC)
    query = f"MATCH (:Concept {{name: 'tool'}})-{pattern}-(c) RETURN c.name AS name, 2 * 1 AS two"
    assert Counter(row["name"] for row in printed("cypher", query)) == Counter(
        instrument=1, piano=1, guitar=2, music=2, fun=1
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["RETURN $name"], "$name has no value"),
        (["RETURN $a", "--param", 'a:=[1, "x"]'], "rejected"),
        (["RETURN 1 AS a, 2 AS a", "--json"], "the same name"),
    ],
)
def test_no_value_or_column_is_lost_in_silence(whypath, arguments, message):
    assert message in whypath("cypher", *arguments, status=1).stderr


def test_the_shell_survives_errors_and_remembers(tmp_path):
    ran = []

    def run(statement):
        reading_statement(statement)
        ran.append(statement)

    for typed in ("CREATE (n);\rRETURN\r1;\r\x04", ":exit\r"):
        with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
            keys.send_text(typed)
            _shell(run, tmp_path / "history")
    assert ran == ["RETURN\n1;"]
    assert "+RETURN\n+1;" in (tmp_path / "history").read_text()


def test_a_slow_query_is_given_up(store, whypath):
    put(store, "dense", [(f"c{a}", "R", f"c{b}") for a in range(14) for b in range(a)])
    query = "MATCH p = (:Concept)-[*1..4]-(:Concept) RETURN count(DISTINCT nodes(p))"
    assert "--timeout" in whypath("cypher", query, "--timeout", 0.001, status=1).stderr


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (n) DETACH DELETE n",
        "match (n) /* x */ set n.name = 'x'",
        "RETURN 1; CREATE (n)",
        "MATCH (n) CALL { WITH n MERGE (m) } RETURN 1",
        "LOAD FROM 'facts.csv' RETURN *",
        "EXPLAIN COPY (RETURN 1) TO 'out.csv'",
        "CALL db.createLabel('x')",
        "CALL `db`.labels()",
        "CHECKPOINT",
        "// nothing",
        pytest.param("RETURN 1" + " " * 100_000, id="long"),
    ],
)
def test_all_but_one_reading_statement_is_refused(query):
    with pytest.raises(InputError):
        reading_statement(query)


def test_text_and_names_may_hold_those_words(music, printed):
    query = "WITH {`set`: 'it\\'s; DELETE'} AS m /* CREATE */ RETURN m.`set` AS `load`; // MERGE"
    assert printed("cypher", query) == [{"load": "it's; DELETE"}]


def test_a_write_that_passed_the_check_would_change_nothing(store, music, monkeypatch):
    for module in ("embedded", "neo4j"):
        monkeypatch.setattr(f"kgstore.{module}.console.reading_statement", lambda query, _: query)
    console, outcome = store.console(Selection()), None
    try:
        console.run("MATCH (c:Concept) SET c.name = 'x'", {}, 10, 60)
    except WhypathError as error:
        outcome = error
    assert console.run("MATCH (c:Concept {name: 'x'}) RETURN c", {}, 10, 60).rows == [], outcome


def test_unnamed_columns_are_headed_as_written(home, printed):
    put(EmbeddedStore(home), "music", MUSIC)
    rows = printed("cypher", "MATCH ()-[r]->(:Concept {name: 'music'}) RETURN label(r), count(*)")
    assert rows == [{"label(r)": "UsedFor", "count(*)": 2}]


def test_with_nothing_loaded_the_starter_graph_answers(whypath):
    result = whypath("cypher", "MATCH ()-[r]->() RETURN DISTINCT r.source AS source", "--json")
    assert json.loads(result.stdout) == [{"source": "starter"}] and "starter" in result.stderr


def test_the_embedded_engine_loses_no_rows_on_a_large_graph(home):
    rng = random.Random(0)
    edges = {
        (rng.randrange(20_000), rng.choice("RS"), rng.randrange(20_000)) for _ in range(70_000)
    }
    facts = [(f"c{a}", relation, f"c{b}") for a, relation, b in sorted(edges) if a != b]
    put(store := EmbeddedStore(home), "large", facts)
    starts, ends = ({f"c{n}" for n in rng.sample(range(20_000), 2500)} for _ in range(2))
    arriving = Counter(tail for head, _, tail in facts if head in starts)
    expected = sum(arriving[head] for head, _, tail in facts if tail in ends)
    query = """MATCH (a:Concept)-[]->(b:Concept)-[]->(c:Concept)
    WHERE a.whypath_key IN $heads AND c.whypath_key IN $tails RETURN a.name, b.name, c.name"""
    parameters = {"heads": sorted(starts), "tails": sorted(ends)}
    assert (
        len(store.console(Selection()).run(query, parameters, 10**6, 120).rows) == expected > 1000
    )


LINT = """
const {lintCypherQuery} = require('@neo4j-cypher/language-support');
const found = JSON.parse(require('fs').readFileSync(0)).map(([query, parameters]) => {
  const result = lintCypherQuery(query, {defaultLanguage: 'CYPHER 5', parameters});
  return (result.diagnostics ?? result).filter(d => d.severity <= 2).map(d => d.message);
});
console.log(JSON.stringify(found));
"""


@pytest.mark.parser
def test_every_query_passes_neo4js_linter():
    if not (folder := os.environ.get("WHYPATH_TEST_CYPHER_LINTER")):
        pytest.skip("set WHYPATH_TEST_CYPHER_LINTER, as `.ci/cypher-linter install` prints it")
    public = {name: value for name, value in vars(queries).items() if name[0] != "_"}
    assert {n for n, value in public.items() if callable(value)} == {"add_facts", "paths", "quoted"}
    texts = [value for value in public.values() if isinstance(value, str)]
    texts += [*queries.CONSTRAINTS, queries.add_facts("is a"), *RECIPES]
    texts += [queries.paths(length + 1) for length in range(MAX_HOPS)]
    jobs = [(text, dict.fromkeys(re.findall(r"\$(\w+)", text), "")) for text in texts]
    jobs.append(("MATCH (a) RETURN b", {}))
    output = subprocess.check_output(
        ["node", "-e", LINT], input=json.dumps(jobs), cwd=folder, text=True
    )
    *findings, control = json.loads(output)
    assert control, "the linter must find an undefined variable"
    assert {text: found for text, found in zip(texts, findings, strict=True) if found} == {}

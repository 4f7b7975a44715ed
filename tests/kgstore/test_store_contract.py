"""What holds on both graph stores."""

import random
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from kgstore.errors import InputError
from kgstore.facts import Concept, Fact, Kind
from kgstore.manifest import Manifest, Selection, Source
from kgstore.memory import graph_of
from kgstore.paths import PathBudget, PathQuery
from tests.graphs import brute_force, found_paths, put, random_facts, table

ALL = Selection()
PETS = [("Cat", "IsA", "pet", 2), ("dog", "IsA", "pet"), ("cat", "Desires", "milk")]
FARM = [("cat", "IsA", "pet"), ("cow", "Gives", "milk"), ("cat", "AtLocation", "barn")]


def unload(store, name):
    with store.writing():
        store.commit({}, [name])


def between(graph, source, target, hops=3):
    return graph.paths([[PathQuery([source], [target])]], PathBudget(hops))[0].paths()


def test_an_empty_store_has_nothing_to_read(store):
    assert store.manifest() == Manifest()
    with pytest.raises(InputError, match="No source"):
        store.graph(ALL)


def test_facts_are_read_as_stated(store):
    source = put(store, "pets", PETS)
    graph = store.graph(ALL)
    assert store.manifest() == Manifest((source,), 4)
    assert graph.find("CAT") == [Concept("cat", "Cat", 2, True)]
    assert graph.find("ca") == graph.neighbors("ca") == []
    assert graph.neighbors("cat") == [
        Fact("Cat", "IsA", "pet", "pets", Kind.USER, 2.0),
        Fact("cat", "Desires", "milk", "pets", Kind.USER, 1.0),
    ]


def test_loading_again_changes_nothing_and_new_content_replaces(store):
    put(store, "pets", PETS)
    first = store.manifest()
    put(store, "pets", PETS[::-1])
    assert store.manifest() == first
    put(store, "pets", FARM)
    graph = store.graph(ALL)
    assert graph.concepts()["key"].to_list() == ["barn", "cat", "cow", "milk", "pet"]
    assert store.manifest().concepts == 5


def test_a_fact_of_two_sources_survives_unloading_one(store):
    put(store, "farm", FARM, Kind.CONCEPTNET)
    alone = store.manifest(), store.graph(ALL).concepts().rows()
    put(store, "pets", PETS)
    assert [p.facts[0].source for p in between(store.graph(ALL), "cat", "pet")] == ["pets", "farm"]
    unload(store, "pets")
    assert (store.manifest(), store.graph(ALL).concepts().rows()) == alone
    assert [p.facts[0].source for p in between(store.graph(ALL), "cat", "pet")] == ["farm"]
    unload(store, "farm")
    assert store.manifest() == Manifest()


@pytest.mark.parametrize("seed", range(8))
def test_paths_equal_brute_force(store, seed, monkeypatch):
    monkeypatch.setattr("kgstore.neo4j.search.FIRST_EFFORT", 2)  # Small graphs then need rounds.
    facts, rng = random_facts(seed, concepts=20, facts=70), random.Random(seed)
    put(store, "random", facts)
    graph, names = store.graph(ALL), [f"c{number}" for number in range(21)]
    for hops, paths in [(1, 8), (2, 3), (3, 1), (3, 8), (3, 32), (3, 200), (4, 5), (4, 32)]:
        budget = PathBudget(hops, paths)
        queries = [
            PathQuery(
                rng.sample(names, rng.randint(1, 4)), rng.sample(names, rng.randint(1, 3)), width
            )
            for width in (1, 3, 1)
        ]
        [subgraph] = graph.paths([queries], budget)
        for number, query in enumerate(queries):
            assert found_paths(subgraph, number) == brute_force(facts, query, budget)


def test_induced_facts_are_all_those_between_some_concepts(store):
    facts = {"a": random_facts(1), "b": [*random_facts(2), ("c1", "Only b", "c2", 1)]}
    for name, rows in facts.items():
        put(store, name, rows)
    graph, rng = store.graph(ALL), random.Random(0)
    adjacency, keys = graph.adjacency(), graph.concepts()["key"].to_list()
    assert adjacency.relations == ["Only b", "R", "S", "T"]
    assert store.graph(Selection(["a"])).adjacency().relations == ["R", "S", "T"]
    for size in range(len(keys) + 1):
        chosen = rng.sample(range(len(keys)), size)
        names = [keys[number] for number in chosen]
        numbers, ends = adjacency.induced(np.array(chosen, np.int32))
        found = [
            (names[h], adjacency.relations[adjacency.fact_relations[n]], names[t])
            for n, (h, t) in zip(numbers, ends, strict=True)
        ]
        between = [f for f in facts["a"] + facts["b"] if f[0] in names and f[2] in names]
        assert sorted(zip(found, adjacency.weights[numbers], strict=True)) == sorted(
            (fact[:3], fact[3]) for fact in between
        )


def test_a_selection_reads_as_if_the_rest_were_never_loaded(store):
    kinds = {"a": Kind.CONCEPTNET, "b": Kind.USER, "c": Kind.EXTRACTED}
    facts = {name: random_facts(number, facts=25) for number, name in enumerate(kinds)}
    facts["b"] = [(head.upper(), *rest) for head, *rest in facts["b"]]
    for name, kind in kinds.items():
        put(store, name, facts[name], kind)
    requests = [[PathQuery(["c1", "c2", "c3"], ["c3", "c4"])], [], [PathQuery(["x"], ["c1"])]]
    for selection, names in [(ALL, "abc"), (Selection(["c"]), "c"), (Selection((), ["b"]), "ac")]:
        graph = store.graph(selection)
        expected = graph_of({Source(n, kinds[n]): table(facts[n]) for n in names})
        assert graph.version == expected.version
        assert graph.concepts().equals(expected.concepts())
        assert graph.neighbors("c1") == expected.neighbors("c1")
        found, wanted = (g.paths(requests, PathBudget()) for g in (graph, expected))
        assert wanted[0].paths()
        assert [(s.concepts, s.facts, s.paths()) for s in found] == [
            (s.concepts, s.facts, s.paths()) for s in wanted
        ]


def test_namesakes_with_ids_stay_apart(store):
    people = table([("Ann", "worksAt", "lab"), ("Ann", "livesIn", "Oslo"), ("Ann Lee", "R", "lab")])
    put(store, "people", people.with_columns(head_id=pl.Series(["1", "2", None])))
    graph = store.graph(ALL)
    assert [concept.id for concept in graph.find("ann")] == ["1", "2"]
    assert between(graph, "lab", "oslo") == []


def test_any_text_is_a_name_or_a_relation(store):
    texts = [
        *(
            "007",
            "7",
            "NA",
            "null",
            "C",
            "C++",
            "é",
            "Ａ",
            "😀",
            "it's",
            'say "x"',
            "$loads",
            "a;b",
        ),
        *("Concept", "HasSubevent", "HasSubEvent", "is a", "http://x.org/p#q", "é" * 200, "a\\"),
        *("x`]->() DELETE head //", "\\u0060]->() DELETE head //", "{a}", "a,b~c*"),
    ]
    facts = [("hub", text, f"{text} {n}") for n, text in enumerate(texts)]
    facts += [
        fact for t in texts if t != "HasSubEvent" for fact in [(t, "to", "end"), ("hub", "to", t)]
    ]
    source = put(store, "it's `odd`", facts)
    graph, expected = store.graph(ALL), graph_of({source: table(facts)})
    assert graph.neighbors("hub") == expected.neighbors("hub")
    assert between(graph, "hub", "end") == between(expected, "hub", "end")
    query = "MATCH (a:Concept)-[r]->(b:Concept) RETURN r.head, r.relation, r.tail"
    assert sorted(map(tuple, store.console(ALL).run(query, {}, 1000, 60).rows)) == sorted(facts)


def test_extracted_facts_keep_their_wording_and_sentence(store):
    cited = {"sentence": "Bees make honey.", "title": "Bee", "url": "https://example.org/bee"}
    row = {"head": "Bees", "relation": "CapableOf", "tail": "make honey", "weight": 0.8}
    facts = pl.DataFrame([row | cited | {"head_concept": "bee", "tail_id": "7"}])
    source = put(store, "wiki", facts, Kind.EXTRACTED)
    [fact] = store.graph(ALL).neighbors("bee")
    assert fact.as_json() == row | cited | {"source": "wiki"}
    assert store.facts(source).select(facts.columns).equals(facts)


def test_a_source_may_have_sentences_and_no_facts(store):
    source = put(store, "notes", [], Kind.EXTRACTED)
    with store.writing():
        store.commit({replace(source, sentences=3, sentence_digest="abc"): store.facts(source)})
    graph = store.graph(ALL)
    assert [(s.facts, s.sentences) for s in graph.sources] == [(0, 3)]
    assert graph.concepts().is_empty()
    assert graph.find("a") == between(graph, "a", "b") == []
    assert store.console(ALL).run("MATCH (a)-[r]->(b) RETURN r", {}, 5, 60).rows == []

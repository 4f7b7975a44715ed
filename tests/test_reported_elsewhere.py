"""What users of similar tools report, one case a test."""

import gzip
import json

import pytest

from tests.graphs import conceptnet_dump
from tests.parsing import needs_parser
from tests.processes import run_apart
from tests.web_server import answering

DUMP = conceptnet_dump(
    [
        ("/c/en/test/n/wn/act", "IsA", "trial"),
        ("cat", "ExternalURL", "/c/en/x"),
        ("jazz", "dbpedia/genre", "music"),
        ("bird", "AtLocation", "nest", 7.5),
        ("nest", "AtLocation", "tree"),
        ("u.s.a.", "IsA", "country"),
        ("/c/en/run/n", "RelatedTo", "/c/en/run/v"),
    ]
).replace("\t/c/en/x\t", "\thttp://dbpedia.org/resource/Cat\t")
QUESTION = {"question": "Where do birds sleep?", "choices": ["tree", "trial"]}


@pytest.fixture(autouse=True)
def conceptnet(whypath, saved):
    whypath("load", "conceptnet", saved("dump.csv", DUMP))


def test_one_question_needs_no_converter_and_no_question_concept(printed, tiny_model):
    answer = printed("ask", "Where do birds sleep?", "tree", "trial", "--model", tiny_model)
    assert answer["concepts"] == ["bird"]
    assert answer["choices"][0]["paths"][0]["concepts"] == ["bird", "nest", "tree"]


def test_a_sense_is_not_taken_for_the_term(loaded):
    assert ("test", "IsA", "trial") in loaded()


def test_an_external_url_is_no_concept(loaded):
    assert not any("ExternalURL" in fact or "cat" in fact for fact in loaded())


def test_an_unlisted_relation_loads(loaded):
    assert ("jazz", "dbpedia/genre", "music") in loaded()


def test_a_plural_finds_the_singulars_facts(printed):
    assert printed("neighbors", "birds") == printed("neighbors", "bird") != []


def test_a_name_with_full_stops_keeps_its_facts(printed):
    assert printed("neighbors", "U.S.A.")[0]["tail"] == "country"


def test_no_fact_is_a_self_loop(loaded):
    assert all(head != tail for head, _, tail in loaded())


def test_a_chain_of_isa_ends(whypath, saved, printed):
    cycles = [(f"k{a}", "IsA", f"k{b}") for a in range(40) for b in range(40) if a != b]
    whypath("load", "conceptnet", saved("cycles.csv", conceptnet_dump(cycles)))
    assert 0 < len(printed("paths", "k0", "k1", "--hops", 4)) <= 32
    unbounded = "MATCH (:Concept {name: 'k0'})-[:IsA*]->(c) RETURN count(c)"
    assert "Bound its paths" in whypath("cypher", unbounded, "--timeout", 0.2, status=1).stderr


def test_a_slash_or_bracket_is_not_query_syntax(whypath, saved, printed):
    whypath("load", "text", saved("notes.txt", "Birds sleep in trees."))
    assert printed("search", 'birds/bats (sleep] AND "')[0]["sentence"] == "Birds sleep in trees."


@pytest.mark.parametrize("text", [pytest.param("It is red. Hello there.", marks=needs_parser)])
def test_an_empty_extraction_says_at_which_stage(whypath, saved, printed, text):
    whypath("load", "text", saved("notes.txt", text))
    report = printed("extract", "notes")
    assert (report["stages"]["sentences"], report["stages"]["facts"]) == (2, 0)
    assert any("pronoun" in reason for reason in report["dropped"])


def test_no_cache_outlives_its_settings_or_its_knowledge(whypath, saved):
    def lengths(*options):
        record = json.loads(whypath("retrieve", file, *options).stdout)
        return [len(path["facts"]) for path in record["choices"][0]["paths"]]

    file = saved("q.jsonl", json.dumps(QUESTION))
    assert (lengths(), lengths("--hops", 1)) == ([2], [])
    whypath("load", "conceptnet", saved("dump.csv", conceptnet_dump([("bird", "IsA", "tree")])))
    assert lengths() == [1]


def test_an_unlabelled_question_is_not_scored(whypath, saved):
    file = saved("q.jsonl", f"{json.dumps(QUESTION | {'answer': 'A'})}\n{json.dumps(QUESTION)}")
    assert "line 2: the question has no answer" in whypath("evaluate", file, status=1).stderr


def test_a_dead_link_points_to_a_local_file(whypath, monkeypatch, printed):
    with answering(404) as address:
        monkeypatch.setattr("kgstore.readers.conceptnet.RELEASE", f"{address}/gone.csv.gz")
        assert "give its path" in whypath("load", "conceptnet", status=1).stderr
    assert printed("stats")["facts"] == 5


def test_conceptnet_loads_in_less_memory_than_its_file_takes(saved):
    foreign = conceptnet_dump([(f"/c/fr/{'mot' * 200}", "IsA", "word")]) * 4000
    megabytes = gzip.compress(foreign.encode()) * (700_000_000 // len(foreign))
    file = saved("large.csv.gz", megabytes + gzip.compress(DUMP.encode()))
    assert "Loaded 5 facts" in run_apart("load", "conceptnet", file, memory=600 << 20).stdout


def test_a_weight_is_not_shown_as_a_probability(whypath):
    shown = whypath("neighbors", "bird").stdout
    assert "weight" in shown and "7.5" in shown and "%" not in shown

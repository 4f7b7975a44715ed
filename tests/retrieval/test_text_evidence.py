"""Facts from sentences in a question's evidence."""

import random

import numpy as np
import pytest

from kgstore.costs import concept_costs, fact_costs
from kgstore.facts import Kind
from kgstore.loading import LoadJob
from kgstore.manifest import Selection
from kgstore.paths import PathBudget
from retrieval.knowledge import KnowledgeBase
from retrieval.question import Question
from retrieval.sentences.loading import TextJob
from tests.graphs import table
from tests.parsing import needs_parser
from tests.texts import CASES, NOTES

pytestmark = needs_parser

COMMON_SENSE = [
    ("brush", "UsedFor", "painting"),
    ("chimney", "PartOf", "house"),
    ("good", "Antonym", "bad"),
    ("time", "RelatedTo", "clock"),
    ("party", "Causes", "good"),
    ("film", "AtLocation", "cinema"),
    ("old", "RelatedTo", "time"),
    ("clock", "AtLocation", "house"),
]


def knowledge_of(folder, text, facts=(), kind=Kind.CONCEPTNET):
    knowledge = KnowledgeBase(folder / "home")
    if facts:
        knowledge.load(LoadJob("graph", kind, ["graph"], lambda *_: [table(facts)]))
    (folder / "notes.txt").write_text(text)
    knowledge.load_text(TextJob([str(folder / "notes.txt")]))
    return knowledge


def evidence_of(knowledge, text, *choices, **settings):
    return knowledge.retriever(**settings).retrieve([Question.of(text, choices)])[0]


def paths_to(evidence, choice):
    slot = evidence.question.distinct_choices.index(choice)
    paths = zip(evidence.subgraph.paths(), evidence.path_choices, strict=True)
    return [path for path, reached in paths if reached == slot]


def relations(paths):
    return [[fact.relation for fact in path.facts] for path in paths]


@pytest.fixture(scope="module", params=["at question time", "after extract"])
def notes(request, tmp_path_factory):
    knowledge = knowledge_of(tmp_path_factory.mktemp("notes"), NOTES)
    if request.param == "after extract":
        knowledge.extract("notes")
    return knowledge.retriever()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.question)
def test_a_note_joins_the_question_to_the_right_choice_alone(notes, case):
    [evidence] = notes.retrieve([Question.of(case.question, case.choices)])
    direct = [path for path in paths_to(evidence, case.choices[0]) if len(path.facts) == 1]
    assert any(p.facts[0].sentence == case.sentence and p.concepts[0].specific for p in direct)
    assert len({path.concepts for path in direct}) == len(direct)
    for rival in case.choices[1:]:
        facts = [path.facts[0] for path in paths_to(evidence, rival) if len(path.facts) == 1]
        assert all(fact.relation.startswith("Not") for fact in facts)


def test_extracted_facts_chain_with_each_other_and_with_the_graph(tmp_path):
    text = "A snarfle is a stiff brush. A dax is part of a wug. Wugs live in chimneys."
    knowledge = knowledge_of(tmp_path, text, COMMON_SENSE)
    evidence = evidence_of(knowledge, "What is a snarfle for?", "painting", "clock")
    assert relations(paths_to(evidence, "painting")) == [["IsA", "UsedFor"]]
    evidence = evidence_of(knowledge, "What is used for painting?", "a snarfle", "clock")
    assert relations(paths_to(evidence, "a snarfle")) == [["UsedFor", "IsA"]]
    evidence = evidence_of(knowledge, "Where is a dax?", "chimney", "house")
    assert relations(paths_to(evidence, "chimney")) == [["PartOf", "AtLocation"]]
    assert relations(paths_to(evidence, "house")) == [["PartOf", "AtLocation", "PartOf"]]
    short = evidence_of(knowledge, "Where is a dax?", "chimney", "house", budget=PathBudget(1))
    assert short.subgraph.paths() == []


@pytest.mark.parametrize("bulk", [False, True])
def test_only_a_new_name_is_specific_beside_common_sense(tmp_path, bulk):
    text = "Good Time is a film. Old clocks of the house have a snarfle. A snarfle is a brush."
    knowledge = knowledge_of(tmp_path, text, COMMON_SENSE)
    if bulk:
        knowledge.extract("notes")

    def grounded(question):
        evidence = evidence_of(knowledge, question, "film", "brush")
        return {concept.key: concept.specific for concept in evidence.grounding.concepts}

    assert grounded("What is a snarfle?") == {"snarfle": True}
    assert grounded("What is Good Time?") == {"good time": True}
    loose = grounded("Who has a good time with old clocks of the house?")
    assert {"good", "time", "clock", "house"} <= set(loose)
    assert not any(loose.values())


def test_a_denial_does_not_spread_to_a_choice_that_shares_a_word(tmp_path):
    knowledge = knowledge_of(tmp_path, "A snarfle is not used for cleaning ovens.")
    evidence = evidence_of(knowledge, "What is a snarfle for?", "cleaning chimneys", "baking")
    assert evidence.subgraph.paths() == []


def test_a_sentence_links_to_the_users_own_concepts(tmp_path):
    facts = [("pump 12", "located_in", "basement")]
    knowledge = knowledge_of(tmp_path, "Valve 7 is part of pump 12.", facts, Kind.USER)
    evidence = evidence_of(knowledge, "Where is valve 7?", "basement", "roof")
    assert relations(paths_to(evidence, "basement")) == [["PartOf", "located_in"]]


def test_evidence_keeps_the_subgraphs_promises_whatever_it_is_batched_with(tmp_path):
    rng = random.Random(7)
    known, new = "dog cat box tree house car".split(), "glorp zindle wug blicket".split()
    forms = ["A {} has a {}.", "A {} is part of a {}.", "A {} is a kind of {}."]
    text = " ".join(rng.choice(forms).format(*rng.sample(known + new, 2)) for _ in range(40))
    facts = [(*rng.sample(known, 2), rng.choice([0.5, 1, 3])) for _ in range(12)]
    knowledge = knowledge_of(tmp_path, text, [(a, "RelatedTo", b, w) for a, b, w in facts])
    picks = [rng.sample(known + new, 5) for _ in range(20)]
    questions = [Question.of(f"What has a {a} or a {b}?", rest) for a, b, *rest in picks]
    retriever, plain = knowledge.retriever(), knowledge.retriever(Selection(["graph"]))
    mixed = 0
    for question, evidence in zip(questions, retriever.retrieve(questions), strict=True):
        assert retriever.retrieve([question])[0].as_json() == evidence.as_json()
        subgraph, paths = evidence.subgraph, evidence.subgraph.paths()
        keys = [concept.key for concept in subgraph.concepts]
        assert keys == sorted(set(keys))
        assert subgraph.ends.tolist() == sorted(subgraph.ends.tolist())
        assert set(subgraph.path_facts.ravel()) - {-1} == set(range(len(subgraph.facts)))
        order = np.column_stack([subgraph.queries, subgraph.costs]).tolist()
        assert order == sorted(order)
        assert len(set(paths)) == len(paths)
        assert set(plain.retrieve([question])[0].subgraph.paths()) <= set(paths)
        for path, choice in zip(paths, evidence.path_choices, strict=True):
            assert path.concepts[0] in evidence.grounding.concepts
            assert path.concepts[-1] in evidence.choice_groundings[choice].concepts
            assert len(set(path.concepts)) == len(path.concepts)
            for step, (fact, forward) in enumerate(zip(path.facts, path.forward, strict=True)):
                ends = [concept.name for concept in path.concepts[step : step + 2]]
                assert ends == [fact.head, fact.tail][:: 1 if forward else -1]
            tolls = concept_costs([concept.degree for concept in path.concepts[1:-1]])
            assert path.cost == fact_costs([f.weight for f in path.facts]).sum() + tolls.sum()
            mixed += len({fact.kind for fact in path.facts}) == 2
    assert mixed > 20


def test_statements_are_cached_and_a_damaged_cache_is_replaced(tmp_path):
    knowledge = knowledge_of(tmp_path, "Glorps eat moss. Wugs sing songs.")
    expected = evidence_of(knowledge, "What do glorps eat?", "moss", "meat").as_json()
    assert knowledge.extract("notes").stages["sentences parsed now"] == 1
    [cache] = knowledge.home.glob("cache/sentences/*/*.sqlite")
    cache.write_bytes(b"not a database" * 100)
    again = evidence_of(knowledge, "What do glorps eat?", "moss", "meat").as_json()
    assert again["choices"] == expected["choices"] != []
    assert knowledge.extract("notes").stages["sentences parsed now"] == 1


def test_a_text_does_not_change_what_other_links_contribute(tmp_path, tiny_model):
    from reasoning import Reasoner

    knowledge = knowledge_of(tmp_path, "A clock is part of a house.", COMMON_SENSE)

    def contributions(**sources):
        answer = Reasoner(knowledge, tiny_model, **sources).ask("Where is a clock?", ["house", "x"])
        return {path.path.facts: path.contribution for path in answer.choices[0].paths}

    alone, with_text = contributions(sources=["graph"]), contributions()
    assert alone and len(with_text) > len(alone)
    assert {facts: with_text[facts] for facts in alone} == pytest.approx(alone, abs=1e-5)

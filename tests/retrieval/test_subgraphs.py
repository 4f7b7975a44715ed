import json
import random

import pytest
from torch_geometric.loader import DataLoader

from kgstore.errors import InputError
from reasoning.question_files import read_questions
from reasoning.subgraph_dataset import SubgraphDataset
from retrieval.knowledge import KnowledgeBase
from retrieval.question import Question
from retrieval.subgraphs.folder import write_subgraphs
from tests.bolt import use_empty_database
from tests.graphs import put, random_facts

FACTS = [("bee", "In", "hive"), ("hive", "Has", "wax"), ("wax", "In", "jar"), ("oak", "Is", "tree")]
ASKED = {"question": "A bee?", "choices": ["jar", "hive", "oak", "zzz"], "answer": "B"}


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def random_questions(seed, count):
    rng, names = random.Random(seed), [f"c{number}" for number in range(32)]
    return [
        {
            "question": " or ".join(rng.sample(names, rng.randint(1, 3))),
            "choices": rng.choices(names, k=rng.randint(2, 5)),
            "answer": rng.choice("AB"),
        }
        for _ in range(count)
    ]


def named(dataset, data, choice):
    """One choice's concepts, those of its two masks, and its facts."""
    names = dataset.concepts()["name"].gather(data.concept_id.tolist()).to_list()
    own = data.node_choice == choice
    masks = own, own & data.question_mask, own & data.choice_mask
    edges = zip(*data.edge_index.tolist(), data.edge_type, data.edge_weight.tolist(), strict=True)
    facts = [
        (names[head], dataset.contents.relations[relation], names[tail], round(weight, 2))
        for head, tail, relation, weight in edges
        if own[head] or own[tail]
    ]
    return *([names[n] for n in mask.nonzero()] for mask in masks), sorted(facts)


@pytest.mark.parametrize("max_nodes", [2, 6, 200])
def test_subgraphs_are_induced_by_the_cheapest_paths(whypath, tmp_path, monkeypatch, max_nodes):
    monkeypatch.setattr("retrieval.subgraphs.folder.SHARD", 7)
    facts, records = random_facts(max_nodes, concepts=30, facts=70), random_questions(max_nodes, 20)
    put(KnowledgeBase().store, "random", facts)
    file = write(tmp_path / "q.jsonl", records)
    whypath("retrieve", file, "--subgraphs", tmp_path / "out", "--max-nodes", max_nodes)
    dataset = SubgraphDataset(tmp_path / "out")
    evidence = map(json.loads, whypath("retrieve", file).stdout.splitlines())
    for data, found, record in zip(dataset, evidence, records, strict=True):
        assert (data.y, data.num_choices) == ("AB".index(record["answer"]), len(record["choices"]))
        for number, choice in enumerate(found["choices"]):
            on_paths = [name for path in choice["paths"] for name in path["concepts"]]
            nodes = list(dict.fromkeys(choice["concepts"] + found["concepts"] + on_paths))
            nodes = nodes[:max_nodes]
            assert named(dataset, data, number) == (
                nodes,
                [name for name in nodes if name in found["concepts"]],
                choice["concepts"],
                sorted(fact for fact in facts if fact[0] in nodes and fact[2] in nodes),
            )

    batch = next(iter(DataLoader(dataset, batch_size=20)))
    assert named(dataset, batch, batch.num_choices.sum() - 1) == named(dataset, data, number)
    assert dataset.questions()["question"][batch.question_id.tolist()].to_list() == [
        record["question"] for record in records
    ]
    again = read_questions(tmp_path / "out" / "questions.jsonl", labelled=True)
    assert list(again) == list(read_questions(file, labelled=True))


def test_coverage_counts_what_fits_the_budget(whypath, tmp_path):
    put(KnowledgeBase().store, "facts", FACTS)
    file = write(tmp_path / "q.jsonl", [ASKED, ASKED | {"question": "Why?"}])
    result = whypath("retrieve", file, "--subgraphs", tmp_path / "out", "--max-nodes", 3)
    assert json.loads(result.stdout) == {
        "questions": 2,
        "choices": 8,
        "questions_grounded": 1 / 2,
        "choices_grounded": 6 / 8,
        "choices_linked": 1 / 8,
        "right_choices_linked": 1 / 2,
        "wrong_choices_linked": 0,
        "choices_cut": 1 / 8,
        "mean_nodes": (3 + 2 + 2 + 1 + 3) / 8,
        "mean_facts": 2 / 8,
    }


def test_answers_are_left_out_only_when_asked(whypath, tmp_path):
    put(KnowledgeBase().store, "facts", FACTS)
    file = write(tmp_path / "q.jsonl", [{"question": "Why?", "choices": ["x", "y"]}])
    command = "retrieve", file, "--subgraphs"
    assert "--unlabelled" in whypath(*command, tmp_path / "none", status=1).stderr
    whypath(*command, tmp_path / "none", "--unlabelled")
    whypath(*command, tmp_path / "apart", "--labels", "-", stdin="B\n")
    [none], [apart] = SubgraphDataset(tmp_path / "none"), SubgraphDataset(tmp_path / "apart")
    assert (none.y, apart.y, none.num_nodes, none.edge_index.shape) == (-1, 1, 0, (2, 0))


def test_sentences_add_nothing_until_they_are_extracted(whypath, tmp_path):
    (tmp_path / "notes.txt").write_text("A bee lives in a hive. A hive is made of wax.")
    whypath("load", "text", tmp_path / "notes.txt")
    file = write(tmp_path / "q.jsonl", [ASKED])
    result = whypath("retrieve", file, "--subgraphs", tmp_path / "out")
    assert "whypath extract notes" in result.stderr
    assert SubgraphDataset(tmp_path / "out")[0].num_nodes == 0


def test_a_folder_is_whole_or_refused(whypath, tmp_path):
    def interrupted():
        yield from [Question.of("A bee?", ["jar", "hive"])] * 100
        raise KeyboardInterrupt

    put(KnowledgeBase().store, "facts", FACTS)
    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        write_subgraphs(KnowledgeBase(), interrupted(), out, 200)
    assert not out.exists()
    with pytest.raises(InputError, match=r"no readable subgraphs\.json"):
        SubgraphDataset(out)

    command = "retrieve", write(tmp_path / "q.jsonl", [ASKED]), "--subgraphs", out
    whypath(*command)
    assert "is in use" in whypath(*command, status=1).stderr
    assert len(SubgraphDataset(out)) == 1
    shard = out / "00000.safetensors"
    shard.write_bytes(shard.read_bytes()[:-1] + b"\x07")
    with pytest.raises(InputError, match="missing or has changed"):
        SubgraphDataset(out)


@pytest.mark.server
def test_both_stores_write_the_same_files(whypath, tmp_path, monkeypatch):
    def written(name):
        put(KnowledgeBase(tmp_path / f"{name}-home").store, "random", random_facts(0, 30, 70))
        home = "--home", tmp_path / f"{name}-home"
        whypath("retrieve", file, "--subgraphs", tmp_path / name, *home)
        return {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}

    file = write(tmp_path / "q.jsonl", random_questions(0, 5))
    embedded = written("embedded")
    use_empty_database(monkeypatch)
    assert written("server") == embedded

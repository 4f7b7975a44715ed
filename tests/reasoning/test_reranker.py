import numpy as np
import pytest
import torch

from reasoning import Reasoner
from reasoning.batching import to_example
from reasoning.description import serialized
from reasoning.graph.reranker import SHORTLIST, Chains
from reasoning.model import Model
from reasoning.training.lessons import prepare_lessons
from retrieval.question import Question

FACTS = """head\trelation\ttail
Pump Forty Two\tsuppliedBy\tAcme
Globex\towns\tAcme
Pump Forty Two\ttested_by\tInitech
"""


@pytest.fixture
def model(tiny_model):
    model = Model.load(tiny_model, torch.device("cpu"), trainable=True)
    reranker = model.trainable_reranker()
    torch.manual_seed(0)
    for parameter in reranker.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    model.reranker_weights = serialized(reranker.state_dict())
    return model


@pytest.fixture
def reasoner(whypath, tmp_path, model):
    (tmp_path / "facts.tsv").write_text(FACTS)
    whypath("load", "triples", tmp_path / "facts.tsv")
    return Reasoner(model=model)


def test_a_chain_is_written_as_the_questions_that_walk_it(reasoner, model):
    question = Question.of("Who owns the supplier of Pump Forty Two?", ["Globex", "Initech"])
    wording = to_example(reasoner.retriever.retrieve([question])[0]).wording
    reranker = model.trainable_reranker()
    prompt = reranker.prompt(wording, [0, 1])

    def ids(text):
        return reranker.encoder.tokenizer.encode(text, add_special_tokens=False).ids

    assert prompt.tokens.prefix[1:] == ids("Q: who owns the supplier of X? A:")
    assert prompt.tokens.branches == [ids(" X supplied by? what owns it?"), ids(" X tested by?")]
    assert sum(prompt.step_sizes) == sum(map(len, prompt.tokens.branches))


@pytest.mark.parametrize("seed", range(2))
def test_chains_are_numbered_from_the_best_down(seed):
    for lesson in prepare_lessons("dev", 1, seed):
        wording = lesson.example.wording
        logits = torch.randn(len(wording.anchors), generator=torch.Generator().manual_seed(seed))
        chains = Chains.of(wording, logits)
        walks = [
            (a, s[:, :2].tobytes()) for a, s in zip(wording.anchors, wording.steps, strict=True)
        ]
        assert len(set(walks)) == len(set(zip(walks, chains.of_path, strict=True)))
        assert len(set(walks)) == len(chains.best_path)
        peaks = [logits[chains.of_path == n].max() for n in range(len(chains.best_path))]
        assert logits[chains.best_path].tolist() == peaks == sorted(peaks, reverse=True)


def test_only_shortlisted_chains_count_whatever_the_batch(model):
    examples = [lesson.example for lesson in prepare_lessons("dev", 1, 0)]
    together = model.contributions(examples)
    crowded = 0
    for example, contributions in zip(examples, together, strict=True):
        assert model.contributions([example])[0] == pytest.approx(contributions, abs=1e-3)
        chains = Chains.of(example.wording, torch.zeros(len(contributions)))
        assert len(np.unique(chains.of_path[contributions != 0])) <= SHORTLIST
        crowded += len(chains.best_path) > SHORTLIST
    assert crowded and any(contributions.any() for contributions in together)


def test_the_reranker_is_saved_and_changes_the_answer(reasoner, model, tmp_path, tiny_model):
    (tmp_path / "model").mkdir()
    model.save(tmp_path / "model")

    def score(folder):
        answer = Reasoner(model=folder).ask("Who tests Pump Forty Two?", ["Acme", "Initech"])
        return answer.choices[1].graph_score

    assert score(tmp_path / "model") == pytest.approx(score(model), abs=0.02)
    assert score(tmp_path / "model") != pytest.approx(score(tiny_model), abs=0.02)

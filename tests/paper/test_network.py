import numpy as np
import polars as pl
import pytest
import torch
from torch_geometric.nn import RGCNConv

from kgstore.facts import Kind
from kgstore.manifest import Source
from kgstore.memory import graph_of, starter_facts
from kgstore.paths import PathBudget
from reasoning.paper.batching import collate, to_example
from reasoning.paper.configuration import Configuration
from reasoning.paper.embeddings import WIDTH, Embeddings, Table, concept_codes, relation_codes
from reasoning.paper.network import Network
from reasoning.paper.rgcn import RGCN
from retrieval.lexicon import Lexicon
from retrieval.question import Question
from retrieval.retriever import Retriever

CPU = torch.device("cpu")
QUESTIONS = [
    Question.of("Where do you keep milk cold?", ["refrigerator", "oven", "zzz"]),
    Question.of("Qqq?", ["xxx", "yyy"]),
    Question.of("Is milk cold?", ["refrigerator", "oven"]),
]
VARIANTS = [
    {},
    {"composition": "subtraction", "bases": 4},
    {"composition": "correlation"},
    {"convolution": "gcn"},
    {"convolution": "rgcn"},
    {"bidirectional": False},
    {"attention": False},
]


@pytest.fixture(scope="module")
def evidence():
    noted = pl.DataFrame({"head": ["milk"], "relation": ["AtLocation"], "tail": ["oven"]})
    graph = graph_of(
        {Source("a", Kind.CONCEPTNET): starter_facts(), Source("b", Kind.EXTRACTED): noted}
    )
    return Retriever(graph, Lexicon.of(graph), PathBudget()).retrieve(QUESTIONS)


@pytest.fixture(scope="module")
def tables():
    rng = np.random.default_rng(0)
    codes = concept_codes(["milk", "bee"]), relation_codes(["IsA", "AtLocation"])
    return Embeddings(*(Table.of(c, rng.normal(size=(2, WIDTH)), rng) for c in codes))


@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_contributions_add_up_to_what_the_paths_change(evidence, tables, options):
    torch.manual_seed(0)
    configuration = Configuration(scored_paths=12, **options)
    network, s = Network(configuration, tables.relations, 8).eval(), torch.randn(7, 8)
    examples = [to_example(item, configuration) for item in evidence]
    batch = collate(examples, tables, CPU)
    shares, change = network.contributions(s, batch), network(s, batch) - network(s)
    choices = torch.from_numpy(np.concatenate([examples[0].choices, examples[2].choices + 5]))
    assert torch.allclose(torch.zeros(7).index_add(0, choices.long(), shares), change, atol=1e-5)
    assert (change != 0).tolist() == [True, True, False, False, False, True, True]

    alone = network.contributions(s[5:], collate(examples[2:], tables, CPU))
    assert torch.allclose(alone, shares[-len(alone) :], atol=1e-5)
    change.sum().backward()
    assert all(
        parameter.grad.any() for name, parameter in network.named_parameters() if "w_s." not in name
    )


def test_each_choice_is_scored_by_its_own_paths_alone(evidence, tables):
    torch.manual_seed(0)
    configuration = Configuration(scored_paths=12)
    network, s = Network(configuration, tables.relations, 8).eval(), torch.randn(2, 8)
    whole = evidence[2]
    first = whole.path_choices == 0
    part = type(whole)(
        **vars(whole)
        | {"subgraph": whole.subgraph.keeping(first), "path_choices": whole.path_choices[first]}
    )
    a, b = (network(s, collate([to_example(e, configuration)], tables, CPU)) for e in (whole, part))
    assert a[0].item() == pytest.approx(b[0].item(), abs=1e-6)
    assert a[1] != b[1]


def test_the_cheapest_paths_are_scored_and_wikipedia_can_be_left_out(evidence):
    item = evidence[0]
    extracted = np.array([any(f.source == "b" for f in p.facts) for p in item.subgraph.paths()])
    for wikipedia in True, False:
        scored = to_example(item, Configuration(scored_paths=3, wikipedia=wikipedia)).scored
        assert (scored & extracted).any() == wikipedia
        for choice in 0, 1:
            allowed = (item.path_choices == choice) & (wikipedia | ~extracted)
            costs = item.subgraph.costs
            assert sorted(costs[scored & allowed]) == sorted(costs[allowed])[:3]
    assert not to_example(item, Configuration(scored_paths=0)).scored.any()


def test_rgcn_computes_what_pytorch_geometrics_does():
    torch.manual_seed(0)
    ours, theirs = RGCN(5, 3, 4, 2), RGCNConv(5, 3, 4, num_bases=2)
    weights = {
        "weight": ours.bases.weight.view(2, 3, 5).mT,
        "comp": ours.mixtures,
        "root": ours.w_self.weight.T,
        "bias": ours.w_self.bias,
    }
    theirs.load_state_dict(weights)
    graph = torch.randn(6, 5), torch.randint(6, (2, 30)), torch.randint(4, (30,))
    assert torch.allclose(ours(*graph), theirs(*graph), atol=1e-5)

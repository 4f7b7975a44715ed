import polars as pl

from kgstore.facts import Kind
from kgstore.manifest import Source
from kgstore.memory import graph_of
from kgstore.paths import PathBudget
from retrieval.lexicon import Lexicon
from retrieval.pruning import PARALLEL_PATHS
from retrieval.question import Question
from retrieval.retriever import Retriever


def relations(own, general=()):
    """The relations along each path from `start` to `goal`."""
    sources = {Source("own", Kind.USER): own, Source("general", Kind.CONCEPTNET): general}
    columns = ["head", "relation", "tail"]
    graph = graph_of({s: pl.DataFrame(f, columns, orient="row") for s, f in sources.items() if f})
    retriever = Retriever(graph, Lexicon.of(graph), PathBudget())
    [evidence] = retriever.retrieve([Question.of("What of start?", ["goal", "nothing"])])
    return [tuple(fact.relation for fact in path.facts) for path in evidence.subgraph.paths()]


def detours(relation, count):
    middles = [f"{relation}{number}" for number in range(count)]
    return [f for m in middles for f in (("start", relation, m), (m, relation, "goal"))]


def test_many_cheap_paths_do_not_crowd_out_a_chain_through_a_hub():
    hub = [("hub", "holds", f"leaf{number}") for number in range(500)]
    chain = [("start", "made by", "hub"), ("hub", "based in", "goal")]
    found = relations([*detours("near", 200), *hub, *chain])
    assert found == [("near", "near")] * PARALLEL_PATHS + [("made by", "based in")]


def test_general_knowledge_keeps_to_the_plain_budget():
    found = relations([("start", "likes", "goal")], detours("near", 200))
    assert found.count(("near", "near")) == PathBudget().paths
    assert ("likes",) in found

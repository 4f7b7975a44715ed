import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgstore.errors import InputError
from kgstore.paths import PathBudget, PathQuery
from tests.graphs import brute_force, found_paths, graph, random_facts

concepts = st.lists(st.sampled_from([f"c{number}" for number in range(15)]), max_size=4)
queries = st.builds(PathQuery, concepts, concepts, st.integers(1, 4))


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    queries=st.lists(queries, min_size=1, max_size=4),
    budget=st.builds(PathBudget, st.integers(1, 4), st.sampled_from([1, 3, 8, 32, 200])),
)
def test_search_equals_brute_force(seed, queries, budget):
    facts = random_facts(seed)
    [subgraph] = graph(facts).paths([queries], budget)
    for number, query in enumerate(queries):
        assert found_paths(subgraph, number) == brute_force(facts, query, budget)


def test_a_search_spread_over_threads_equals_brute_force():
    facts, rng = random_facts(1, concepts=60, facts=200), random.Random(1)
    names = [f"c{number}" for number in range(60)]
    queries = [PathQuery(rng.sample(names, 5), rng.sample(names, 4)) for _ in range(60)]
    subgraphs = graph(facts).paths([[query] for query in queries], PathBudget())
    assert list(map(found_paths, subgraphs)) == [
        brute_force(facts, q, PathBudget()) for q in queries
    ]


def test_a_path_knows_which_way_each_fact_runs():
    facts = [("cat", "IsA", "pet"), ("dog", "IsA", "pet")]
    [subgraph] = graph(facts).paths([[PathQuery(["cat"], ["dog"])]], PathBudget())
    [path] = subgraph.paths()
    assert [fact[:3] for fact in path.facts] == facts
    assert path.forward == (True, False)


def test_requests_without_paths_get_empty_subgraphs():
    found = graph([("a", "R", "b")]).paths([[], [PathQuery(["a"], ["nowhere"])]], PathBudget())
    assert [subgraph.paths() for subgraph in found] == [[], []]


@pytest.mark.parametrize("settings", [{"hops": 0}, {"hops": 5}, {"paths": 0}, {"paths": 1001}])
def test_budgets_past_the_limits_are_refused(settings):
    with pytest.raises(InputError):
        PathBudget(**settings)

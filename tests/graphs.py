"""Small graphs for tests, and a path search by brute force to hold the stores to."""

import json
import math
import random
from collections import Counter, defaultdict

import polars as pl

from kgstore.facts import Kind
from kgstore.loading import described
from kgstore.manifest import Source
from kgstore.memory import graph_of
from kgstore.tables import tidy_facts


def table(facts):
    """Rows of (head, relation, tail), and perhaps a weight, as a reader yields them."""
    rows = [(*fact[:3], float(fact[3]) if len(fact) > 3 else 1.0) for fact in facts]
    schema = {"head": pl.String, "relation": pl.String, "tail": pl.String, "weight": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def graph(facts, kind=Kind.USER):
    return graph_of({Source("test", kind): table(facts)})


def conceptnet_dump(facts):
    """The same facts as the text of a ConceptNet dump."""
    lines = []
    for head, relation, tail, weight in table(facts).iter_rows():
        start, end = (t if t[0] == "/" else f"/c/en/{t.replace(' ', '_')}" for t in (head, tail))
        about = json.dumps({"dataset": "/d/test", "weight": weight})
        lines.append(
            f"/a/[/r/{relation}/,{start}/,{end}/]\t/r/{relation}\t{start}\t{end}\t{about}\n"
        )
    return "".join(lines)


def random_facts(seed, concepts=14, facts=45):
    """Distinct facts with hubs, parallel facts, cycles and many equal costs."""
    rng = random.Random(seed)
    names = [f"c{number}" for number in range(concepts)]
    popularity = [1 / (rank + 1) for rank in range(concepts)]
    rng.shuffle(names)
    weights = {}
    for _ in range(facts):
        head, tail = rng.choices(names, popularity)[0], rng.choice(names)
        if rng.random() < 0.5:
            head, tail = tail, head
        if head != tail:
            weights[head, rng.choice("RST"), tail] = rng.choice([0.01, 0.5, 1, 1, 1, 2, 40])
    return [(*fact, weight) for fact, weight in weights.items()]


def brute_force(facts, query, budget):
    """What `PathBudget` promises, from every simple path: (cost, concepts, facts) in order."""
    steps = defaultdict(list)
    for head, relation, tail, weight in facts:
        cost = min(12, max(1, round(6 - 2 * math.log2(weight))))
        steps[head].append((tail, (head, tail, relation), cost))
        steps[tail].append((head, (head, tail, relation), cost))

    def walks(cost, concepts, used):
        if used and concepts[-1] in query.targets:
            yield cost, concepts, used
        if len(used) < budget.hops:
            toll = (len(steps[concepts[-1]]) ** 2).bit_length() if used else 0
            for there, fact, price in steps[concepts[-1]]:
                if there not in concepts:
                    yield from walks(cost + toll + price, (*concepts, there), (*used, fact))

    pairs = sum(s != t for s in set(query.sources) for t in set(query.targets))
    taken, ranked = Counter(), []
    for path in sorted(w for source in set(query.sources) for w in walks(0, (source,), ())):
        group = path[1][0], path[1][-1], len(path[2])
        if taken[group] < max(2, query.width * budget.paths // pairs):
            ranked.append((taken[group], path))
        taken[group] += 1
    return sorted(path for _, path in sorted(ranked)[: query.width * budget.paths])


def found_paths(subgraph, query=0):
    """A subgraph's paths for one query, in the form that `brute_force` gives."""
    return [
        (
            path.cost,
            tuple(concept.key for concept in path.concepts),
            tuple((fact.head, fact.tail, fact.relation) for fact in path.facts),
        )
        for path, number in zip(subgraph.paths(), subgraph.queries, strict=True)
        if number == query
    ]


def put(store, name, facts, kind=Kind.USER):
    """Commit rows, or a reader's table, as a source. Returns the source."""
    tidy = tidy_facts([facts if isinstance(facts, pl.DataFrame) else table(facts)], Counter())
    source = described(Source(name, kind, ("test",)), tidy)
    with store.writing():
        store.commit({source: tidy})
    return source


def tsv(facts):
    """The same facts as the text of a file for `load triples`."""
    return table(facts).write_csv(separator="\t")

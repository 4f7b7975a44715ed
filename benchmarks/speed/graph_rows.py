"""Loading facts, exploring them and retrieving paths."""

import sys
from functools import cache, partial

from benchmarks.speed.measuring import Cost, measured, medians
from benchmarks.speed.table import Line, duration, faster, longer, per, within

NETWORKX = "NetworkX common neighbours"


@cache
def common_neighbours(bench):
    """Its cost for one question, and how the table names it."""
    sample, count = bench.questions("train", 1 / 50)
    return f"{NETWORKX}, on {count}", bench.inner("networkx_subgraphs", bench.home, sample)


def retrieve(bench):
    file, count = bench.questions("train")
    ours = per(bench.once(bench.home, "retrieve", file), count)
    yield faster(f"`retrieve`, each of {count:,} questions", ours, *common_neighbours(bench), 20)


def subgraphs(bench):
    file, count = bench.questions("dev")
    ours = bench.whypath(bench.home, "retrieve", file, "--subgraphs", bench.scratch / "subgraphs")
    what = f"`retrieve --subgraphs`, each of {count:,} questions"
    yield faster(what, per(ours, count), *common_neighbours(bench))


def path_search(bench):
    file, count = bench.questions("train", 1 / 300)
    cost, found = bench.program("igraph_paths", bench.home, file)
    ratio = found["igraph"] / found["ours"]
    yield Line(
        f"Path search, each of {count} questions by itself",
        duration(found["ours"]),
        f"igraph's enumeration and a sort: {duration(found['igraph'])}, {cost.peak_mb:,.0f} MB",
        f"{ratio:,.0f}× as fast, with the same paths",
        "300×",
        ratio >= 300,
    )


def start(bench):
    limits = {("--help",): 0.3, ("stats",): 0.5, ("neighbors", "guitar"): 1}
    python, *costs = _beside_python(bench, limits)
    for (command, limit), cost in zip(limits.items(), costs, strict=True):
        yield within(longer(f"`{command[0]}`", cost, "Starting Python", python), cost, limit)


def explore(bench):
    query = "MATCH (:Concept {name: 'guitar'})-[:UsedFor]->(c:Concept) RETURN c.name"
    commands = ("paths", "guitar", "music"), ("cypher", query)
    first = bench.whypath(bench.home, *commands[1])
    python, *costs = _beside_python(bench, commands)
    for command, cost in zip(commands, costs, strict=True):
        yield longer(f"`{command[0]}`", cost, "Starting Python", python)
    loading = bench.load_conceptnet()
    yield longer("The first `cypher`, which builds its file", first, "`load conceptnet`", loading)


def load(bench):
    def beside_networkx(what, cost, file, *columns):
        return faster(what, cost, "NetworkX", bench.program("networkx_load", file, *columns)[0])

    what = f"`load conceptnet`, {bench.count(bench.home, 'facts'):,} facts"
    yield beside_networkx(what, bench.load_conceptnet(), bench.given("conceptnet"), 2, 1, 3)

    exporting = bench.whypath(bench.home, "export", bench.scratch / "export")
    [file] = (bench.scratch / "export").glob("*.tsv")
    loading = bench.whypath("triples", "load", "triples", file)
    yield longer("`export` of those facts", exporting, "`load triples`", loading)
    yield beside_networkx("`load triples` of that file", loading, file, 0, 1, 2)

    home, cost = bench.load_dump()
    what = f"`load conceptnet`, a generated dump with {bench.count(home, 'facts'):,} English facts"
    yield longer(what, cost, "`gzip -dc`", measured(["gzip", "-dc", bench.dump()]))

    cost = bench.whypath("atomic", "load", "atomic", *bench.given("atomic"))
    facts = bench.count("atomic", "facts")
    alike = bench.load_conceptnet()
    alike = Cost(alike.seconds * facts / bench.count(bench.home, "facts"), alike.peak_mb)
    yield longer(f"`load atomic`, {facts:,} facts", cost, "As many of ConceptNet's", alike)


def _beside_python(bench, commands):
    ours = [partial(bench.whypath, bench.home, *command) for command in commands]
    return medians(5, partial(measured, [sys.executable, "-c", ""]), *ours)

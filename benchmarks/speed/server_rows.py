"""The servers beside the embedded stores. These are the tests' servers, never the user's own."""

import os

from benchmarks.speed.bench import MissingInput
from benchmarks.speed.table import Line, duration, figure, longer

SOURCE = "whypath-benchmark"


def neo4j(bench):
    server = _settings("NEO4J", "URI")
    file, count = bench.questions("dev", 1 / 25)
    load = "load", "conceptnet", bench.given("conceptnet"), "--source", SOURCE
    retrieve = "retrieve", file, "--source", SOURCE, "--neo4j-search"
    loading = bench.whypath("embedded", *load)
    bench.whypath("embedded", *retrieve, "auto")  # This may compile the search kernel.
    embedded, expected = bench.printed("embedded", *retrieve, "auto")
    cost = bench.whypath("neo4j", *load, **server)
    try:
        yield longer("`load conceptnet` over Bolt", cost, "Embedded", loading)
        for search, how in (
            ("live", "by live Cypher"),
            ("snapshot", "as it makes a snapshot"),
            ("snapshot", "from that snapshot"),
        ):
            cost, found = bench.printed("neo4j", *retrieve, search, **server)
            line = longer(f"`retrieve`, {count} questions, {how}", cost, "Embedded", embedded)
            yield line._replace(target="the same paths", met=found == expected)
    finally:
        bench.whypath("neo4j", "unload", SOURCE, **server)


def opensearch(bench):
    server = _settings("OPENSEARCH", "URL")
    home, embedded, count = bench.load_text(0.1)
    questions, _ = bench.questions("dev", 1 / 4)
    load = "load", "text", bench.articles(0.1), "--source", SOURCE
    cost = bench.whypath("opensearch", *load, **server)
    try:
        yield longer(
            f"`load text`, {count:,} sentences, into OpenSearch", cost, "Embedded", embedded
        )
        _, there = bench.program("searches", bench.scratch / "opensearch", questions, **server)
        _, here = bench.program("searches", bench.scratch / home, questions)
        yield Line(
            "A search of them for three sentences, median",
            duration(there["ours"]),
            f"Embedded: {duration(here['ours'])}",
            f"{figure(there['ours'] / here['ours'])}× as long",
        )
    finally:
        bench.whypath("opensearch", "unload", SOURCE, **server)


def _settings(server, address):
    prefix = f"WHYPATH_TEST_{server}_"
    if not os.environ.get(prefix + address):
        raise MissingInput(f"set {prefix}{address}")
    return {k.replace("_TEST", "", 1): v for k, v in os.environ.items() if k.startswith(prefix)}

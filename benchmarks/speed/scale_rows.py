"""Larger inputs, and the hardest questions."""

from benchmarks.speed.model_rows import answering
from benchmarks.speed.table import Line, duration, figure, longer

GROWTH = 12  # in time, for ten times the input
LEVEL = 1.25  # in memory, for the same
HUB_SECONDS = 0.05
OWN_FACTS = 3_400_000


def growth(bench):
    def facts(share):
        home, cost = bench.load_dump(share)
        return cost, bench.count(home, "facts")

    def retrieval(share):
        file, count = bench.questions("train", share)
        return bench.once(bench.home, "retrieve", file), count

    for command, unit, measure, is_level in (
        ("load conceptnet", "facts", facts, False),
        ("load text", "sentences", lambda share: bench.load_text(share)[1:], True),
        ("retrieve", "questions", retrieval, False),
        ("answer", "questions", lambda share: answering(bench, share), True),
    ):
        (small, few), (large, many) = measure(0.1), measure(1.0)
        line = longer(f"`{command}`, {many:,} {unit}", large, f"{few:,} {unit}", small, GROWTH)
        if is_level:
            memory = large.own_mb / small.own_mb
            line = line._replace(
                result=f"{line.result}, in {figure(memory)}× the memory less mapped files",
                target=f"{line.target}, in {LEVEL}×",
                met=line.met and memory <= LEVEL,
            )
        yield line


def hubs(bench):
    home, _ = bench.load_dump()
    yield _hub_questions(bench, home, "facts", [12])
    file = bench.scratch / "own.parquet"
    bench.program("own_facts", file, bench.scaled(OWN_FACTS))
    bench.once("own", "load", "triples", file)
    # The fewer of a user's concepts a question names, the wider the search from each.
    yield _hub_questions(bench, "own", "facts of a user's own", [1, 2, 4, 12])


def _hub_questions(bench, home, unit, word_counts):
    cost, found = bench.program("hub_questions", bench.scratch / home, word_counts)
    hard, plain = found["hubs"], found["others"]
    return Line(
        f"Paths for a question of hub words, among {bench.count(home, 'facts'):,} {unit}",
        f"{duration(hard['median'])}, at worst {duration(hard['worst'])}, {cost.peak_mb:,.0f} MB",
        f"Words of a few facts each: {duration(plain['median'])}",
        f"{figure(hard['median'] / plain['median'])}× as long",
        f"under {1000 * HUB_SECONDS:g} ms at worst",
        hard["worst"] < HUB_SECONDS,
    )

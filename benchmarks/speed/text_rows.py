"""Loading, searching and extracting text."""

import shutil

from benchmarks.speed.measuring import measured
from benchmarks.speed.table import Line, duration, figure, longer, shown, within
from kgstore.cores import CORES

EXTRACTED_SHARE = 0.045  # about 75,000 of Simple Wikipedia's sentences
RATE = 0.8  # of the bare parser's
SEARCH_SECONDS = 0.005


def load_and_search(bench):
    home, cost, count = bench.load_text()
    splitting, _ = bench.program("bare_splitter", bench.articles())
    line = longer(f"`load text`, {count:,} sentences", cost, "Only splitting them", splitting)
    yield within(line, cost, 180)
    cost, found = bench.program("searches", bench.scratch / home, bench.questions("dev")[0])
    yield Line(
        "A search of them for three sentences, median",
        f"{duration(found['ours'])}, {cost.peak_mb:,.0f} MB",
        f"The index alone, unranked and unread: {duration(found['index'])}",
        f"{figure(found['ours'] / found['index'])}× as long",
        f"under {1000 * SEARCH_SECONDS:g} ms",
        found["ours"] < SEARCH_SECONDS,
    )


def extract(bench):
    home, articles = bench.scratch / "extract", bench.articles(EXTRACTED_SHARE)
    shutil.copytree(bench.home, home)
    bench.whypath(home, "load", "text", articles, "--source", "text")
    sentences = bench.scratch / "sentences.txt"
    _, count = bench.program("sentences", articles, sentences)

    def parsed(backend):
        parts = (bench.command("bare_parser", sentences, n, CORES, backend) for n in range(CORES))
        return measured(*parts, OMP_NUM_THREADS="1")

    def rate(cost):
        return f"{count / cost.seconds:,.0f} a second, {cost.peak_mb:,.0f} MB"

    stock, ours, tuned = parsed("blis"), bench.whypath(home, "extract", "text"), parsed("numpy")
    line = Line(f"`extract`, {count:,} sentences", rate(ours), "", "")
    shares = stock.seconds / ours.seconds, tuned.seconds / ours.seconds
    yield line._replace(
        baseline=f"spaCy alone, as installed: {rate(stock)}",
        result=f"{shares[0]:.0%} of its rate",
        target=f"{RATE:.0%}",
        met=shares[0] >= RATE,
    )
    yield line._replace(
        baseline=f"spaCy alone, on the BLAS that `extract` gives it: {rate(tuned)}",
        result=f"{shares[1]:.0%} of its rate",
    )
    again = bench.whypath(home, "extract", "text")
    yield Line(
        "`extract` again, with nothing to parse",
        rate(again),
        f"The first time: {shown(ours)}",
        f"{figure(ours.seconds / again.seconds)}× as fast",
    )

"""Answering and training, through the command, Python and HTTP."""

from functools import partial

from benchmarks.speed.bench import CHOICES, QUESTION
from benchmarks.speed.measuring import medians
from benchmarks.speed.table import Line, duration, faster, figure, longer, per

WARM_RATIO = 1.5
MOST_DIFFERENCE = 1e-3  # in a probability: a batch of another size sums in another order
MOST_GROWTH = 0.05  # of the server's memory, from the second quarter of the run to the last


def answering(bench, share=1.0, command=("answer",)):
    """The cost of a command over some dev questions, and their number."""
    file, count = bench.questions("dev", share)
    return bench.once(bench.home, *command, file, "--model", bench.options.model), count


def answer(bench):
    cost, count = answering(bench)
    sample, sampled = bench.questions("dev", 1 / 4)
    theirs = bench.inner("transformers_answer", sample)
    what = f"`answer`, graph included, each of {count:,} questions"
    yield faster(what, per(cost, count), f"Transformers in float32, on {sampled}", theirs, 3)


def train(bench):
    steps, file = bench.scaled(16), bench.given("train")
    ours, theirs = (bench.inner("epoch", side, file, steps) for side in ("whypath", "peft"))
    yield faster(f"An epoch of the adapter, from {steps} of its steps", ours, "PEFT", theirs, 2.5)


def cold_ask(bench):
    ask = partial(bench.whypath, bench.home, "ask", QUESTION, *CHOICES)
    ours, page, theirs = medians(
        min(3, bench.scaled(3) - 1),
        partial(ask, "--model", bench.options.model),
        partial(ask, "--model", bench.options.model, "--html", bench.scratch / "answer.html"),
        lambda: bench.program("transformers_ask", QUESTION, CHOICES)[0],
    )
    yield faster("`ask`, from a cold process", ours, "A Transformers script", theirs, 1)
    yield faster("`ask --html`", page, "The same", theirs)


def evaluate(bench):
    (ours, count), (plain, _) = (answering(bench, 0.1, (name,)) for name in ("evaluate", "answer"))
    yield longer(f"`evaluate` with all controls, {count} questions", ours, "`answer`", plain)


def python(bench):
    arguments = bench.home, bench.options.model, bench.given("train"), bench.scaled(50)
    cost, found = bench.program("clients", "python", *arguments)
    yield _beside_encoder("`Reasoner.ask`, with no names prepared", found, cost.peak_mb)


def serve(bench):
    arguments = bench.home, bench.options.model, bench.given("train"), bench.scaled(100)
    _, found = bench.program("clients", "http", *arguments, bench.scaled(60))
    one, crowd = found["one"], found["crowd"]
    _, early, _, late = crowd["memory_mb_by_quarter"]
    line = _beside_encoder("A warm `serve` request", one, early)
    yield line._replace(target=f"at most {WARM_RATIO}×", met=one["ratio"] <= WARM_RATIO)
    same = not crowd["different"] and crowd["largest_difference"] <= MOST_DIFFERENCE
    yield Line(
        f"{crowd['clients']} clients for {crowd['seconds']:.0f} s",
        f"{figure(crowd['rate'])} answers a second, {late:,} MB",
        f"One client: {figure(1 / one['ours'])} a second",
        f"{crowd['errors']} errors, {'the same' if same else 'other'} answers, "
        f"memory {late / early - 1:+.1%}",
        "no errors, the same answers, level memory",
        same and not crowd["errors"] and late <= (1 + MOST_GROWTH) * early,
    )
    first, again = found["warming"]
    yield Line(
        "`serve` until warm, at its second start",
        duration(again),
        f"At its first: {duration(first)}",
        f"{figure(first / again)}× as fast",
    )


def _beside_encoder(what, found, megabytes):
    return Line(
        f"{what}, median of {found['questions']}",
        f"{duration(found['ours'])}, {megabytes:,.0f} MB",
        f"The bare encoder: {duration(found['encoder'])}",
        f"{figure(found['ratio'])}× as long",
    )

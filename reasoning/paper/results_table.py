"""The results table and its plot, from however many runs have finished."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kgstore.atomic_write import replacing
from reasoning.paper.experiments import Result
from reasoning.paper.extra import needing_extra

with needing_extra():
    import matplotlib
    from matplotlib.figure import Figure

Results = Mapping[str, Mapping[int, Result]]  # by run, and by seed
SPLITS = ("dev", "test")


@dataclass(frozen=True)
class Row:
    label: str
    run: str
    view: str = "model"
    against: str | None = "tuned"  # the run that it is compared with
    published: tuple[float | None, float | None] = (None, None)  # by Wang et al., IHdev and IHtest

    def marks(self, results: Results, split: str) -> NDArray[np.float64]:
        """[seeds, questions]: 100 for a right answer, and else 0."""
        rows = [list(result[split][self.view]) for result in results[self.run].values()]
        return np.where(np.array(rows) == "1", 100.0, 0.0)


ROWS = (
    Row("`paper`, tuned vectors", "tuned", against=None, published=(75.6, 73.7)),
    Row("– no Wikipedia", "no-wikipedia", published=(None, 72.9)),
    Row("– GCN", "gcn", published=(None, 70.2)),
    Row("– R-GCN", "rgcn", published=(None, 71.1)),
    Row("– one-way GRU", "one-way", published=(None, 70.7)),
    Row("– mean in place of attention", "mean", published=(None, 71.5)),
    Row("– no negation mode", "tuned", "no-negation", published=(None, 72.2)),
    Row("– trained without a graph", "text", published=(72.8, 69.1)),
    Row("– that, plus the path counter", "text", "text-and-counter"),
    Row("– text score alone", "tuned", "text-score"),
    Row("– graph score alone", "tuned", "graph-score"),
    Row("– relations shuffled", "tuned", "shuffled"),
    Row("– facts rewired", "tuned", "rewired"),
    Row("`paper`, raw vectors", "raw", against=None),
    Row("– trained without a graph", "raw-text", against="raw"),
    Row("– graph score alone", "raw", "graph-score", "raw"),
    Row("– relations shuffled", "raw", "shuffled", "raw"),
    Row("– facts rewired", "raw", "rewired", "raw"),
    Row("Path counter alone", "text", "counter", None),
)
GOLD_ROWS = {"gold-compgcn": "CompGCN", "gold-gcn": "GCN", "gold-rgcn": "R-GCN"}
GOLD_COLUMNS = {
    "accuracy": "Accuracy",
    "top_path_is_gold": "The top path is gold",
    "shortest_path_is_gold": "The shortest path is gold",
}


def paired_change(ours: NDArray[np.float64], base: NDArray[np.float64]) -> tuple[float, float]:
    """The mean difference of two [seeds, questions] tables, and half of its 95% interval.

    The interval allows for the draw of the questions, and with several seeds, for theirs too.
    """
    differences = ours - base
    means = differences.mean(axis=0), differences.mean(axis=1)
    variance = sum(each.var(ddof=1) / len(each) for each in means if len(each) > 1)
    return float(differences.mean()), float(1.96 * np.sqrt(variance))


def markdown(results: Results) -> str:
    header = ["Model", "Seeds", "Dev", "Test", "Change", "Published dev", "Published test"]
    rows = [
        [
            row.label,
            str(len(results[row.run])),
            *(_spread(row.marks(results, split).mean(axis=1)) for split in SPLITS),
            _verdict(row, results),
            *(f"{figure or ''}" for figure in row.published),
        ]
        for row in ROWS
        if row.run in results
    ]
    gold = [
        [
            label,
            str(len(results[run])),
            *(
                _spread([100 * r[c] for r in results[run].values() if r[c] is not None])
                for c in GOLD_COLUMNS
            ),
        ]
        for run, label in GOLD_ROWS.items()
        if run in results
    ]
    gold_header = ["Convolution", "Seeds", *GOLD_COLUMNS.values()]
    return "\n".join(_table(*table) for table in ((header, rows), (gold_header, gold)) if table[1])


def plot(results: Results, path: Path) -> None:
    """A dot for each seed, beside the published figure."""
    rows = [row for row in ROWS if row.run in results]
    if not rows:
        return
    figure = Figure((10, 1.3 + 0.25 * len(rows)), layout="constrained")
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for column, (axes, split) in enumerate(zip(panels, SPLITS, strict=True)):
        seeds = [(x, y) for y, row in enumerate(rows) for x in row.marks(results, split).mean(1)]
        axes.scatter(*zip(*seeds, strict=True), 22, "#0072b2", alpha=0.6, label="one seed")
        published = [row.published[column] or np.nan for row in rows]
        axes.scatter(published, range(len(rows)), 110, "#d55e00", marker="|", label="published")
        axes.set(xlabel=f"{split.title()} accuracy (%)", axisbelow=True, frame_on=False)
        axes.tick_params(length=0)
        axes.grid(color="#e6e6e6")
    panels[0].set_yticks(range(len(rows)), [row.label.replace("`", "") for row in rows])
    for label, row in zip(panels[0].get_yticklabels(), rows, strict=True):
        label.set_fontweight("normal" if row.against else "bold")
    panels[0].invert_yaxis()
    panels[0].legend(loc="upper left")
    plain = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "whypath"})
    with plain, replacing(path) as scratch:
        figure.savefig(scratch, format="svg", metadata={"Date": None})


def _verdict(row: Row, results: Results) -> str:
    """Over the questions of both splits, and the seeds that both runs have."""
    seeds = results[row.run].keys() & results.get(row.against or "", {}).keys()
    if not (row.against and seeds):
        return ""
    shared = {run: {n: results[run][n] for n in sorted(seeds)} for run in (row.run, row.against)}
    ours, base = (
        np.hstack([each.marks(shared, split) for split in SPLITS])
        for each in (row, Row("", row.against))
    )
    change, margin = paired_change(ours, base)
    figures = f"{change:+z.1f} ± {margin:.1f}".replace("-", "−")
    return figures if abs(change) > margin else f"no effect ({figures})"


def _spread(values: Sequence[float] | NDArray[np.float64]) -> str:
    if len(values) < 2:
        return "".join(f"{value:.1f}" for value in values)
    return f"{np.mean(values):.1f} ± {np.std(values, ddof=1):.1f}"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |\n" for cells in (header, *rows)]
    return "".join([lines[0], "|---|" + "--:|" * (len(header) - 1) + "\n", *lines[1:]])

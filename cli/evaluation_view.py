"""An evaluation in the terminal, and the words that its page shares."""

import click

from cli.output import show_table
from reasoning.evaluation import Cause, Evaluation, Results
from reasoning.significance import Accuracy, Comparison

CONTROLS = {
    "text_alone": "text alone",
    "graph_alone": "graph alone",
    "shuffled_relations": "relations shuffled",
    "rewired": "facts rewired",
    "path_counter": "path counter",
}
CAUSES: dict[Cause, str] = {
    "no_path": "no path to the right choice",
    "wrong_path": "wrong path preferred",
    "text": "the text decided",
}
EXPLANATIONS = {
    "gold_path_retrieved": "Questions whose gold path is among the candidates",
    "top_path_is_gold": "Right answers whose top path has the gold concepts",
    "shortest_path_is_gold": "  the shortest path, for comparison",
    "top_path_removal_lowers": "Right answers made less probable by removing the top path",
    "random_path_removal_lowers": "  a random path, for comparison",
    "top_path_removal_fall": "Mean fall in probability on removing the top path",
    "random_path_removal_fall": "  a random path, for comparison",
}


def rows_of(results: Results) -> list[tuple[str, Accuracy, str, str]]:
    """The model and its controls: a name, an accuracy, the model's gain and its p-value."""
    controls = results.controls.items()
    return [("model", results, "", ""), *((CONTROLS[n], c, *_difference(c)) for n, c in controls)]


def show_evaluation(evaluation: Evaluation) -> None:
    _show_results(evaluation, "questions")
    if evaluation.negative:
        _show_results(evaluation.negative, "negative")
    if wrong := sum(evaluation.errors.values()):
        rows = [(CAUSES[cause], n, f"{n / wrong:.1%}") for cause, n in evaluation.errors.items()]
        show_table(("errors", "number", "share"), rows)
        click.echo()
    click.echo(f"Answers with a path: {evaluation.answers_with_path:.1%}")
    click.echo(f"Expected calibration error: {evaluation.calibration_error:.3f}")
    for name, words in EXPLANATIONS.items():
        if (value := evaluation.explanations[name]) is not None:
            click.echo(f"{words}: {value:.1%}")


def _show_results(results: Results, noun: str) -> None:
    rows = [
        (name, f"{result.accuracy:.1%}", "{:.1%} to {:.1%}".format(*result.interval), gain, p)
        for name, result, gain, p in rows_of(results)
    ]
    header = f"{results.questions:,} {noun}", "accuracy", "95% interval", "model's gain", "McNemar"
    show_table(header, rows)
    click.echo()


def _difference(control: Comparison) -> tuple[str, str]:
    p_value = "p < 0.001" if control.p_value < 0.001 else f"p = {control.p_value:.3f}"
    return f"{100 * control.gain:+.1f}", p_value

"""Commands that take questions."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cli import options
from cli.cluster import cluster_at, ray_option
from cli.completion import completion
from cli.files import DESTINATION, STANDARD, check_destinations, save
from cli.output import print_json, printable, show
from cli.questions import counted, labelled_questions, labels_option, name_of, streamed_questions
from cli.training import device_option, episodes, train

if TYPE_CHECKING:
    from reasoning.reasoner import Reasoner

MAX_NODES = 200  # as QA-GNN's subgraphs have

model_options = options.together(
    options.remembered(
        "--model", metavar="DIR", help="A trained model.  [default: the shipped one]"
    ),
    device_option,
    options.negation_option,
    options.budget_options,
    options.reading_options,
)
eta_option = click.option(
    "--eta", type=click.FloatRange(0, 1), help="0 is the text alone, and 1 the graph alone."
)
evidence_option = click.option(
    "--require-evidence", is_flag=True, help="Give no answer unless a relevant path supports it."
)


def export_option(flag: str, what: str) -> Callable[[Any], Any]:
    return click.option(flag, type=DESTINATION, metavar="FILE", help=f"Also write {what}.")


def reasoner() -> Reasoner:
    """The reasoner that `model_options` describe."""
    from reasoning.reasoner import Reasoner

    selection = options.selection()
    return Reasoner(
        options.knowledge(),
        sources=selection.only,
        exclude_sources=selection.excluded,
        budget=options.budget(),
        **options.given("model", "device", "negation_eta"),
    )


@click.command()
@click.argument("question")
@click.argument("choices", metavar="CHOICE CHOICE...", nargs=-1)
@options.json_option
@export_option("--html", "a page that explains the answer")
@export_option("--svg", "a drawing of the weightiest paths")
@export_option("--graphml", "the concepts and facts of every path")
@eta_option
@evidence_option
@model_options
def ask(
    question: str,
    choices: tuple[str, ...],
    as_json: bool,
    html: Path | None,
    svg: Path | None,
    graphml: Path | None,
    eta: float | None,
    require_evidence: bool,
) -> None:
    """Answer one question, and show the paths that decided it.

    \b
    whypath ask "Where do you keep milk cold?" refrigerator oven wardrobe
    whypath ask "What do bees make?" honey milk --html why.html
    whypath ask -- "Which is colder?" -5 10
    """
    from kgstore.errors import InputError
    from retrieval.question import Question

    try:
        checked = Question.of(question, choices)
    except InputError as error:
        raise click.UsageError(str(error)) from error
    check_destinations(html, svg, graphml, printing=as_json)
    answering = reasoner()
    [result] = answering.answer([checked], eta, require_evidence)
    for path, export in (html, result.to_html), (svg, result.to_svg), (graphml, result.to_graphml):
        if path:
            save(path, export())
    if STANDARD in (html, svg, graphml):
        return None
    if as_json:
        return print_json(result.as_json())
    from cli.answer_view import answer_lines

    show(*answer_lines(result, answering.retriever.lexicon))


@click.command()
@click.argument("file", type=options.FILE)
@options.encoding_option
@export_option("--leaderboard", "a line of id,label for each question")
@eta_option
@evidence_option
@model_options
def answer(file: Path, leaderboard: Path | None, eta: float | None, require_evidence: bool) -> None:
    """Answer a file of questions: one JSON answer a line, in input order.

    \b
    whypath answer questions.jsonl > answers.jsonl
    whypath answer test.jsonl --leaderboard - > predictions.csv
    head -n 20 questions.jsonl | whypath answer -
    """
    check_destinations(leaderboard, inputs=[file])
    predictions = []
    with streamed_questions(file) as (questions, total):
        answers = reasoner().answer(questions, eta, require_evidence)
        for result in counted(answers, name_of(file), total, printing=True):
            if leaderboard != STANDARD:
                print_json(result.as_json())
            if leaderboard:
                predictions.append((result.evidence.question.id, result.label))
    if leaderboard:
        from reasoning.leaderboard import leaderboard_csv

        text = leaderboard_csv(predictions)
        on_screen = leaderboard == STANDARD and sys.stdout.isatty()
        save(leaderboard, printable(text, keep_lines=True) if on_screen else text)


@click.command()
@click.argument("file", type=options.FILE)
@options.encoding_option
@click.option(
    "--subgraphs",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write each choice's subgraph here, and print only their coverage.",
)
@click.option(
    "--max-nodes", type=click.IntRange(2, 10_000), help=f"In a subgraph.  [default: {MAX_NODES}]"
)
@labels_option
@click.option("--unlabelled", is_flag=True, help="Write subgraphs without the answers.")
@ray_option
@options.budget_options
@options.reading_options
def retrieve(
    file: Path,
    subgraphs: Path | None,
    max_nodes: int | None,
    labels: Path | None,
    unlabelled: bool,
    ray: str | None,
) -> None:
    """Find each question's candidate paths: one JSON record a line. No model is loaded.

    \b
    whypath retrieve questions.jsonl > evidence.jsonl
    whypath retrieve train.jsonl --subgraphs train-graphs
    whypath retrieve test.jsonl --subgraphs test-graphs --unlabelled
    """
    if not subgraphs and (max_nodes or labels or unlabelled):
        raise click.UsageError("--max-nodes, --labels and --unlabelled go with --subgraphs.")
    if labels and unlabelled:
        raise click.UsageError("Give --labels or --unlabelled, not both.")
    if subgraphs and ray:
        raise click.UsageError("--subgraphs runs on this machine alone. Leave out --ray.")
    labelled = bool(subgraphs) and not unlabelled
    with streamed_questions(file, labels, labelled) as (questions, total):
        knowledge, scope = options.knowledge(), (options.selection(), options.budget())
        if subgraphs:
            from retrieval.subgraphs.folder import write_subgraphs

            each = counted(questions, name_of(file), total)
            contents = write_subgraphs(knowledge, each, subgraphs, max_nodes or MAX_NODES, *scope)
            return print_json(contents.coverage)
        from retrieval.bulk_retrieval import retrieve_all

        with cluster_at(ray):
            records = retrieve_all(knowledge, *scope, questions, total)
            for record in counted(records, name_of(file), total, printing=True):
                print_json(record.as_json())


@click.command()
@click.argument("file", type=options.FILE)
@options.encoding_option
@options.json_option
@export_option("--html", "a page with charts and every question's explanation")
@labels_option
@click.option(
    "--counter", type=options.FILE, metavar="FILE", help="Compare with this path counter too."
)
@click.option("--quick", is_flag=True, help="Skip the shuffling, the rewiring and the removals.")
@eta_option
@model_options
def evaluate(
    file: Path,
    as_json: bool,
    html: Path | None,
    labels: Path | None,
    counter: Path | None,
    quick: bool,
    eta: float | None,
) -> None:
    """Score labelled questions: accuracy, controls, errors, calibration and explanation quality.

    \b
    whypath evaluate dev_rand_split.jsonl
    whypath evaluate dev_rand_split.jsonl --html report.html
    """
    check_destinations(html, printing=as_json, inputs=(file, labels, counter))
    questions = labelled_questions(file, labels)
    from reasoning.baselines.counter import PathCounter

    baseline = PathCounter.read(counter) if counter else None
    from cli.evaluation_view import show_evaluation
    from reasoning.evaluation import evaluate

    evaluation = evaluate(reasoner(), questions, eta, quick, html is not None, baseline)
    if html:
        from cli.web.evaluation_page import evaluation_page

        save(html, evaluation_page(evaluation, name_of(file)))
    if html == STANDARD:
        return None
    if as_json:
        return print_json(evaluation.as_json())
    show_evaluation(evaluation)


COMMANDS = [ask, answer, retrieve, evaluate, train, episodes, completion]

"""Commands for sentence knowledge."""

import click

from cli import options
from cli.cluster import cluster_at, ray_option
from cli.loading import load, show_dropped, show_report
from cli.output import print_json, printable, show_table


@load.command()
@click.argument("origins", metavar="PATH...", nargs=-1, required=True)
@click.option("--source", "name", help="The source's name.  [default: the first path's stem]")
@options.encoding_option
@options.place_options
def text(origins: tuple[str, ...], name: str | None) -> None:
    """Load notes, manuals or Wikipedia as sentences that answers can cite.

    Give files, folders or addresses of plain text, Markdown, JSON Lines, MediaWiki XML or
    WikiExtractor's output, compressed or not.

    \b
    whypath load text notes/
    whypath load text simplewiki-latest-pages-articles.xml.bz2 --source wikipedia
    """
    from retrieval.garbage import share_one_heap

    share_one_heap()
    from retrieval.sentences.loading import TextJob

    show_report(options.knowledge().load_text(TextJob(origins, name)))


@click.command()
@click.argument("name", metavar="SOURCE")
@click.option("--parser", type=click.Choice(["spacy", "stanza"]), help="[default: spacy]")
@click.option("--workers", type=click.IntRange(1, 256), help="Processes.  [default: all cores]")
@ray_option
@options.json_option
@options.place_options
def extract(
    name: str, parser: str | None, workers: int | None, ray: str | None, as_json: bool
) -> None:
    """Add all the facts of a loaded text to the graph.

    Questions use a text without this step. It lets paths, neighbors and cypher see the facts too.
    If it is stopped, run it again: it goes on from there.

    \b
    whypath extract notes
    """
    if workers and ray:
        raise click.UsageError("--ray uses all of the cluster's cores. Leave out --workers.")
    knowledge = options.knowledge()
    knowledge.parser = parser or knowledge.parser
    with cluster_at(ray):
        report = knowledge.extract(name, workers)
    if as_json:
        return print_json({"source": name, "stages": report.stages, "dropped": report.dropped})
    kept = f"Extracted {report.source.facts:,} facts from {name!r} into {knowledge.store.location}."
    click.echo(printable(kept))
    show_table(("stage", "count"), report.stages.items())
    show_dropped(report.dropped)


@click.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True)
@options.json_option
@options.reading_options
def search(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Show the loaded sentences that best match some words.

    \b
    whypath search "what is a guitar used for?"
    """
    from kgstore.progress import log

    hits = options.knowledge().search(" ".join(words), limit, options.selection())
    if not hits:
        log.info("No sentence holds any of these words. Words such as 'the' are not searched.")
    if as_json:
        print_json([hit.as_json() for hit in hits])
    elif hits:
        rows = ((round(h.score, 2), h.sentence.text, h.sentence.title, h.source) for h in hits)
        show_table(("score", "sentence", "title", "source"), rows)


COMMANDS = [extract, search]

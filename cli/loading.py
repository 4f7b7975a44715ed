"""Commands that change the loaded facts."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cli import options
from cli.output import printable, show_table
from kgstore.settings import setting

if TYPE_CHECKING:
    from kgstore.loading import LoadReport


@click.group()
@options.place_options
def load() -> None:
    """Load a source of knowledge. Loading it again replaces it.

    \b
    whypath load triples plant.csv
    cat plant.csv | whypath load triples - --source plant
    """


@load.command()
@click.argument("origin", metavar="[FILE|URL]", required=False)
@click.option(
    "--source", "name", default="conceptnet", show_default=True, help="The source's name."
)
@options.encoding_option
@options.place_options
def conceptnet(origin: str | None, name: str) -> None:
    """Load the English facts of a ConceptNet dump, plain or compressed.

    With no argument, download the official 5.7 release (about 500 MB).

    \b
    whypath load conceptnet conceptnet-assertions-5.7.0.csv.gz
    """
    from kgstore.facts import Kind
    from kgstore.loading import LoadJob
    from kgstore.readers.conceptnet import RELEASE, read_conceptnet

    job = LoadJob(name, Kind.CONCEPTNET, [RELEASE if origin is None else origin], read_conceptnet)
    show_report(options.knowledge().load(job))


@load.command()
@click.argument("origins", metavar="[FILE...]", nargs=-1)
@click.option("--source", "name", help="The source's name.  [default: atomic, or atomic2020]")
@options.encoding_option
@options.place_options
def atomic(origins: tuple[str, ...], name: str | None) -> None:
    """Load ATOMIC 2019 (CSV) or ATOMIC-2020 (TSV), from its files or its archive.

    With no argument, download the official 2019 release.

    \b
    whypath load atomic atomic2020_data-feb2021.zip
    """
    from kgstore.facts import Kind
    from kgstore.loading import LoadJob
    from kgstore.readers.atomic import RELEASE, default_name, read_atomic

    origins = origins or (RELEASE,)
    named = name is not None
    job = LoadJob(
        default_name(origins) if name is None else name, Kind.ATOMIC, origins, read_atomic, named
    )
    show_report(options.knowledge().load(job))


@load.command()
@click.argument("origins", metavar="FILE...", nargs=-1, required=True)
@click.option("--source", "name", help="The source's name.  [default: the first file's stem]")
@options.together(
    *(
        click.option(f"--{field}", metavar="COLUMN", help=f"The column of {meaning}.")
        for field, meaning in {
            "head": "a fact's first concept",
            "relation": "its relation",
            "tail": "its second concept",
            "weight": "its weight",
            "head-id": "the first concept's id",
            "tail-id": "the second concept's id",
        }.items()
    )
)
@click.option("--decimal-comma", is_flag=True, help="A weight of 1,234 is a little over one.")
@click.option("--extracted", is_flag=True, help="A program extracted these facts from text.")
@options.encoding_option
@options.place_options
def triples(
    origins: tuple[str, ...],
    name: str | None,
    decimal_comma: bool,
    extracted: bool,
    **columns: str | None,
) -> None:
    """Load your own facts from CSV, TSV, JSON, Parquet or Stanford OpenIE's output.

    Columns called head, relation and tail, or subject, predicate and object, are found without
    options. With no header they come in that order. A COLUMN is a name, or a number from 1.

    \b
    whypath load triples plant.csv
    whypath load triples staff.tsv --head person --relation role --tail team
    """
    from kgstore.facts import Kind
    from kgstore.loading import LoadJob, stem_of
    from kgstore.readers.triples import TriplesReader

    reader = TriplesReader({f: c for f, c in columns.items() if c is not None}, decimal_comma)
    kind = Kind.EXTRACTED if extracted else Kind.USER
    named = name is not None
    job = LoadJob(stem_of(origins[0]) if name is None else name, kind, origins, reader, named)
    show_report(options.knowledge().load(job))


@load.command()
@click.argument("uri")
@click.option("--source", "name", help="The source's name.  [default: the database's]")
@click.option("--database", metavar="NAME", help="The database to copy.  [default: the server's]")
@click.option(
    "--username", metavar="NAME", help="Its password is asked for [WHYPATH_COPY_PASSWORD]."
)
@click.option(
    "--name-property",
    "name_properties",
    multiple=True,
    metavar="PROPERTY",
    help="Holds a node's name. Tried before name, title and label.",
)
@click.option(
    "--fact-property",
    "fact_properties",
    multiple=True,
    metavar="PROPERTY",
    help="Becomes a fact: node, property, value.",
)
@click.option("--weight-property", metavar="PROPERTY", help="Of relationships.  [default: weight]")
@click.option("--label-facts", is_flag=True, help="A label becomes a fact: node, IsA, label.")
@click.option("--by-name", is_flag=True, help="Merge namesakes, also with other sources' concepts.")
@click.option("--dry-run", is_flag=True, help="Show what would come, and load nothing.")
@options.place_options
def neo4j(
    uri: str,
    name: str | None,
    database: str | None,
    username: str | None,
    dry_run: bool,
    **choices: Any,
) -> None:
    """Copy the graph of a database that has its own labels and properties. It is only read.

    Write a PROPERTY as born, or as Person.born for one label's nodes.

    \b
    whypath load neo4j neo4j://localhost --username reader --fact-property born --dry-run
    """
    from kgstore.neo4j.connection import Connection
    from kgstore.neo4j.copying import GraphCopier, preview

    password = setting("COPY_PASSWORD")
    if username and not password:
        password = click.prompt(f"Password of {username}", hide_input=True, err=True)
    settings = "--username, WHYPATH_COPY_PASSWORD and --database"
    copier = GraphCopier(Connection(uri, username, password, database, settings), **choices)
    job = copier.job((database or "neo4j") if name is None else name, named=name is not None)
    if not dry_run:
        return show_report(options.knowledge().load(job))
    relations, dropped = preview(job)
    total = sum(count for _, count, *_ in relations)
    click.echo(printable(f"Would load {total:,} facts as the source {job.name!r}."))
    show_table(("relation", "facts", "example head", "example tail"), relations)
    show_dropped(dropped)


@click.command()
@click.argument("folder", type=options.FILE)
@click.option(
    "--format",
    "form",
    type=click.Choice(["tsv", "parquet", "neo4j-admin"]),
    default="tsv",
    show_default=True,
)
@options.reading_options
def export(folder: Path, form: str) -> None:
    """Write the loaded facts into a new folder.

    TSV and Parquet give a file for each source, which `load triples` reads. neo4j-admin gives the
    files for a bulk import into a new Neo4j database.

    \b
    whypath export facts --format parquet
    """
    from kgstore import exporting
    from kgstore.progress import log

    for path in exporting.export(options.knowledge().store, options.selection(), folder, form):
        click.echo(printable(str(path)))
    if form == "neo4j-admin":
        log.info(
            "With Neo4j stopped, run:\n  %s\nThen start it, set WHYPATH_NEO4J_URI, and index the "
            "concepts with:\n  whypath doctor --repair",
            exporting.import_command(folder.resolve()),
        )


@click.command()
@click.argument("name", metavar="SOURCE")
@options.place_options
def unload(name: str) -> None:
    """Remove a source. What other sources also state stays.

    \b
    whypath unload plant
    """
    knowledge = options.knowledge()
    source = knowledge.unload(name)
    sentences = f" and {source.sentences:,} sentences" if source.sentences else ""
    removed = f"Removed the source {source.name!r}, with {source.facts:,} facts{sentences}"
    click.echo(printable(f"{removed}, from {knowledge.store.location}."))


def show_report(report: LoadReport) -> None:
    source = report.source
    replaced = ", in place of the earlier one" if report.replaced else ""
    count = f"{source.sentences:,} sentences" if source.sentences else f"{source.facts:,} facts"
    kept = f"Loaded {count} into {report.destination}"
    click.echo(printable(f"{kept} as the source {source.name!r}{replaced}."))
    show_dropped(report.dropped)


def show_dropped(dropped: Mapping[str, int]) -> None:
    for reason, count in dropped.items():
        click.echo(printable(f"Dropped {count:,}: {reason}."))


COMMANDS = [load, unload, export]

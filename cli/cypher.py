"""Exploring the graph with Cypher: one query, or a shell."""

from __future__ import annotations

import csv
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import orjson

from cli import options
from cli.output import print_json, printable, show_table
from kgstore.cypher import Table, is_whole, statements
from kgstore.errors import WhypathError
from kgstore.progress import log

LEAVING = (":exit", ":quit", "exit", "quit")


def _parameters(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for assignment in given:
        name, equals, value = assignment.partition("=")
        try:
            if not (equals and name.rstrip(":")):
                raise ValueError
            parameters[name.rstrip(":")] = orjson.loads(value) if name[-1] == ":" else value
        except ValueError:
            raise click.BadParameter(
                "write NAME=TEXT, or NAME:=JSON for a number or list."
            ) from None
    return parameters


@click.command()
@click.argument("query", required=False)
@click.option(
    "--param",
    "parameters",
    multiple=True,
    metavar="NAME=TEXT",
    callback=_parameters,
    help="The value of $NAME. NAME:=JSON gives a number or a list.",
)
@click.option(
    "--limit", type=click.IntRange(1, 10**7), default=1000, show_default=True, help="The most rows."
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=30,
    show_default=True,
    help="Seconds.",
)
@options.json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@options.encoding_option
@options.reading_options
def cypher(
    query: str | None,
    parameters: dict[str, Any],
    limit: int,
    timeout: float,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Run a Cypher query that only reads. With no query, open a shell, or read standard input.

    The graph is (:Concept {name})-[:UsedFor {relation, weight, source}]->(:Concept).

    \b
    whypath cypher "MATCH (:Concept {name: 'guitar'})-[r]->(c) RETURN r.relation, c.name"
    """
    if as_json and as_csv:
        raise click.UsageError("Give --json or --csv, not both.")
    knowledge, render = options.knowledge(), _json if as_json else _csv if as_csv else _table
    console = knowledge.console(options.selection())

    def run(statement: str) -> None:
        render(table := console.run(statement, parameters, limit, timeout))
        if table.cut:
            log.info("Only the first %d rows are shown. Raise --limit for more.", limit)

    if query is not None:
        run(query)
    elif sys.stdin.isatty():
        _shell(run, knowledge.home / "cypher-history")
    else:
        from kgstore.download import PIPED, local_file
        from kgstore.files import text_lines

        with local_file(PIPED) as path:
            for statement in statements(text_lines(path)):
                run(statement)


def _shell(run: Callable[[str], None], history: Path) -> None:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import FileHistory
    from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

    keys = KeyBindings()

    @keys.add("enter")
    def _enter(event: KeyPressEvent) -> None:
        text = event.current_buffer.text
        if is_whole(text) or text.strip().lower() in ("", *LEAVING):
            event.current_buffer.validate_and_handle()
        else:
            event.current_buffer.newline()

    history.parent.mkdir(parents=True, exist_ok=True)
    history.touch(0o600)
    session = PromptSession[str](
        "cypher> ", multiline=True, history=FileHistory(history), key_bindings=keys
    )
    log.info("End a query with ; and leave with Ctrl-D.")
    while True:
        with suppress(KeyboardInterrupt):
            try:
                if (statement := session.prompt()).strip().rstrip(";").lower() in LEAVING:
                    return
                if statement.strip():
                    run(statement)
            except EOFError:
                return
            except WhypathError as error:
                log.error("Error: %s", error)


def _json(table: Table) -> None:
    print_json(table.records())


def _table(table: Table) -> None:
    # A plain number may be a year or an id, so it gets no separators.
    show_table(table.columns, ([_text(cell) for cell in row] for row in table.rows))


def _csv(table: Table) -> None:
    from kgstore.sheets import inert

    def written(cell: Any) -> str:
        return printable(inert(cell) if isinstance(cell, str) else _text(cell), keep_lines=True)

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows(map(written, row) for row in [table.columns, *table.rows])


def _text(cell: Any) -> str:
    return "" if cell is None else cell if isinstance(cell, str) else orjson.dumps(cell).decode()


COMMANDS = [cypher]

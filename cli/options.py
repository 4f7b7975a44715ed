"""Options that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from kgstore.servers import SEARCHES, Servers

if TYPE_CHECKING:
    from kgstore.manifest import Selection
    from kgstore.paths import PathBudget
    from retrieval.knowledge import KnowledgeBase

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(path_type=Path)  # Readers check it, so that a missing file is not wrong usage.

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def remembered(*flags: str, **settings: Any) -> Callable[[Command], Command]:
    """An option that is kept for `given`, and not passed to the command."""

    def remember(context: click.Context, option: click.Parameter, value: Any) -> None:
        if value not in (None, ()):
            context.meta[f"whypath.{option.name}"] = value

    return click.option(*flags, expose_value=False, callback=remember, **settings)


def given(*names: str) -> dict[str, Any]:
    """Those of the remembered options that the user set, before or after the command's name."""
    meta = click.get_current_context().meta
    return {name: meta[f"whypath.{name}"] for name in names if f"whypath.{name}" in meta}


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _use_encoding(context: click.Context, option: click.Parameter, encoding: str | None) -> None:
    if encoding is None:
        return
    from kgstore.files import decoding

    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise click.BadParameter(f"{encoding!r} is unknown. Try cp1252 or utf-16.") from None
    context.with_resource(decoding(encoding))


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    expose_value=False,
    callback=_use_encoding,
    help="How the text files are encoded.  [default: utf-8]",
)

place_options = together(
    remembered("--home", type=FILE, metavar="DIR", help="Where knowledge is kept [WHYPATH_HOME]."),
    remembered("--neo4j-uri", metavar="URI", help="Keep facts in Neo4j [WHYPATH_NEO4J_URI]."),
    remembered("--neo4j-username", metavar="NAME", help="[WHYPATH_NEO4J_USERNAME]"),
    remembered("--neo4j-database", metavar="NAME", help="[WHYPATH_NEO4J_DATABASE]"),
    remembered(
        "--neo4j-shared",
        flag_value="yes",
        default=None,
        help="Allow a first write to a database that holds other data.",
    ),
    remembered(
        "--neo4j-search",
        type=click.Choice(SEARCHES),
        help="Find paths by Cypher, or in a local copy [WHYPATH_NEO4J_SEARCH].",
    ),
    remembered(
        "--opensearch-url",
        metavar="URL",
        help="Keep sentences in OpenSearch [WHYPATH_OPENSEARCH_URL].",
    ),
)

reading_options = together(
    remembered("--source", "only", multiple=True, metavar="NAME", help="Read only this source."),
    remembered(
        "--exclude-source", "excluded", multiple=True, metavar="NAME", help="Skip this source."
    ),
    place_options,
)

budget_options = together(
    remembered("--hops", type=click.IntRange(1, 4), help="The most facts in a path.  [default: 3]"),
    remembered(
        "--max-paths", "paths", type=click.IntRange(1, 1000), help="Candidate paths.  [default: 32]"
    ),
)

negation_option = remembered(
    "--negation-eta",
    type=click.FloatRange(0, 1),
    help='The eta for questions with "not" or "n\'t".  [default: the model\'s]',
)


def knowledge() -> KnowledgeBase:
    """The knowledge base that `place_options` name."""
    from retrieval.knowledge import KnowledgeBase

    chosen = given(*(field.name for field in fields(Servers)))
    return KnowledgeBase(given("home").get("home"), replace(Servers.from_environment(), **chosen))


def selection() -> Selection:
    """The sources that `reading_options` name."""
    from kgstore.manifest import Selection

    return Selection(**given("only", "excluded"))


def budget() -> PathBudget:
    """The budget that `budget_options` set."""
    from kgstore.paths import PathBudget

    return PathBudget(**given("hops", "paths"))

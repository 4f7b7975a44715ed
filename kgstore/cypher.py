"""Users' own Cypher: what is let through, and the form that results take on either store."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, Protocol

from kgstore.errors import InputError, StoreError

MAX_QUERY_CHARACTERS = 100_000
MAX_NESTING = 50  # Ladybug's parser, which no timeout stops, never returns from thousands.

_OPENINGS = frozenset("MATCH OPTIONAL WITH UNWIND RETURN CALL EXPLAIN PROFILE SHOW".split())
_WRITES = frozenset(
    """CREATE INSERT MERGE SET REMOVE DELETE DROP ALTER FOREACH LOAD COPY EXPORT IMPORT INSTALL
    ATTACH TERMINATE""".split()
)
_PROCEDURES = frozenset(
    """db.labels db.relationshiptypes db.propertykeys db.schema.visualization dbms.components
    show_tables table_info show_connection""".split()
)
_TEXT = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|`[^`]*+`"""
# A quote or a comment that is never closed runs to the end, so nothing is scanned twice.
_TOKEN = re.compile(
    rf"""//[^\r\n]*|/\*.*?\*/|(?P<comment>/\*).*"""
    rf"""|(?P<token>{_TEXT}|(?P<quote>['"`]).*|[^\W\d][\w.]*|\S)""",
    re.DOTALL,
)
_BOOKKEEPING = frozenset("whypath_key whypath_load loads names degrees row cost".split())


@dataclass(frozen=True)
class Table:
    """Cells are JSON values. A node or a relationship is its properties; a path, a list of both."""

    columns: list[str]
    rows: list[list[Any]]
    cut: bool  # the limit left rows out

    def records(self) -> list[dict[str, Any]]:
        if len(set(self.columns)) < len(self.columns):
            raise InputError("Two columns have the same name. Give each its own, with AS.")
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


class Console(Protocol):
    def run(self, query: str, parameters: Mapping[str, Any], limit: int, seconds: float) -> Table:
        """The first `limit` rows of one query that only reads."""


def reading_statement(query: str, parameters: Collection[str] = ()) -> str:
    """The query less its closing semicolon. Anything but one statement that reads is refused."""
    _check_length(query)
    query.encode()  # An argument may hold bytes that are no text, and neither engine says so.
    matches = tokens_of(query)
    if matches and (quote := matches[-1]["quote"]):
        raise InputError(f"The query opens a {quote} and never closes it. Add the closing one.")
    while matches and matches[-1][0] == ";":
        matches.pop()
    tokens = [match[0].upper() for match in matches]
    if ";" in tokens:
        raise InputError("Give one query at a time.")
    for before, word, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if word in _WRITES and before not in (":", "$", ".") and after != ":":
            raise InputError(
                f"Cypher here only reads, so {word} is refused. Change facts with load and unload. "
                "If that is a name, put it in backticks."
            )
        calls = word == "CALL" and before not in (":", "$") and after not in ("{", "(", ":")
        if calls and after.lower() not in _PROCEDURES:
            raise InputError(
                f"Cypher here only reads, and may call only: {', '.join(sorted(_PROCEDURES))}."
            )
    if not tokens or tokens[0] not in _OPENINGS:
        raise InputError("Start the query with MATCH, as in: MATCH (c:Concept) RETURN c.name")
    if max(accumulate((word in "([{") - (word in ")]}") for word in tokens)) > MAX_NESTING:
        raise InputError(f"A query may nest at most {MAX_NESTING} brackets. Use WITH for steps.")
    for sign, name in pairwise(match[0].partition(".")[0].strip("`") for match in matches):
        if sign == "$" and name.isidentifier() and name not in parameters:  # Else it reads as null.
            raise InputError(f"${name} has no value. Give it with --param {name}=TEXT.")
    return query[: matches[-1].end()]


def tokens_of(query: str) -> list[re.Match[str]]:
    """Words, quoted text and signs, without the comments."""
    return [match for match in _TOKEN.finditer(query) if match["token"]]


def is_whole(text: str) -> bool:
    """Whether a semicolon ends it, outside any quote."""
    return [match[0] for match in tokens_of(text)[-1:]] == [";"]


def statements(lines: Iterable[str]) -> Iterator[str]:
    """Each ends with a semicolon at the end of a line, or with the input."""
    text = opened = ""
    for line in lines:
        text += line
        _check_length(text)
        # Of the earlier lines, only the mark of a quote or a comment that is still open matters.
        if is_whole(rest := opened + line):
            yield text
            text = opened = ""
        else:
            opened = "".join(m["quote"] or m["comment"] or "" for m in _TOKEN.finditer(rest))
    if tokens_of(text):
        yield text


def properties_of(entity: Mapping[str, Any]) -> dict[str, Any]:
    """A node's or a relationship's properties, less those that only whypath needs."""
    ours = "whypath_key" in entity or "whypath_load" in entity
    return {
        name: value
        for name, value in sorted(entity.items())
        if value is not None and not (ours and name in _BOOKKEEPING)
    }


def too_slow(seconds: float) -> StoreError:
    return StoreError(
        f"The query ran for over {seconds:g} seconds. Bound its paths, as in -[*1..3]-, start from "
        "a named concept, or raise --timeout."
    )


def _check_length(query: str) -> None:
    if len(query) > MAX_QUERY_CHARACTERS:
        raise InputError(
            f"A query may have at most {MAX_QUERY_CHARACTERS:,} characters. Give lists by --param."
        )

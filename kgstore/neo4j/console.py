"""Users' Cypher on a server."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

from neo4j.graph import Entity, Path

from kgstore.cypher import Table, properties_of, reading_statement, too_slow
from kgstore.errors import StoreError
from kgstore.neo4j.connection import Connection
from kgstore.neo4j.state import State

GRACE_SECONDS = 1  # until the server's own timeout, which also stops its work


class ServerConsole:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def run(self, query: str, parameters: Mapping[str, Any], limit: int, seconds: float) -> Table:
        query = reading_statement(query, parameters)
        before = self._settled()
        outcome: Future[Table] = Future()

        def work() -> None:
            try:
                with self._connection.looking(seconds + GRACE_SECONDS) as transaction:
                    result = transaction.run(query, dict(parameters))
                    rows = [list(map(_plain, record)) for record in result.fetch(limit + 1)]
                    # Before closing, for which a server may first work through the other rows.
                    outcome.set_result(Table(list(result.keys()), rows[:limit], len(rows) > limit))
            except Exception as error:
                if not outcome.done():
                    outcome.set_exception(error)

        # The driver cannot be interrupted, and not every server keeps to the timeout.
        threading.Thread(target=work, daemon=True).start()
        try:
            table = outcome.result(seconds)
        except TimeoutError:
            raise too_slow(seconds) from None
        if self._settled() != before:
            raise StoreError("A load ran during the query, which may have seen part. Run it again.")
        return table

    def _settled(self) -> object:
        """What is loaded. A user's query knows nothing of load numbers, so it must wait."""
        state = State.read(self._connection)
        if state.unfinished:
            raise StoreError(
                f"A load into {self._connection.location} is under way or was cut short, and "
                "Cypher would see part of it. Wait for it, or run: whypath doctor --repair"
            )
        return state.counter, state.loads


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        steps = zip(value.relationships, value.nodes[1:], strict=True)
        return _plain([value.start_node, *(part for step in steps for part in step)])
    if isinstance(value, Entity):
        return _plain(properties_of(value))
    if isinstance(value, dict):
        return {name: _plain(part) for name, part in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value if isinstance(value, str | int | float | None) else str(value)

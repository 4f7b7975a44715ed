"""One database on a Bolt server: transactions with timeouts, and errors that name a remedy."""

import logging
import re
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Protocol, TypeVar
from urllib.parse import unquote

import neo4j
from neo4j import exceptions

from kgstore.errors import InputError, StoreError

CONNECT_SECONDS = 10
RETRY_SECONDS = 8  # for a deadlock, or a cluster that is electing a leader
QUERY_SECONDS = 300
OLDEST = (5, 26)  # Earlier servers would take a whole load, and then fail each search.
SCHEMES = [f"{scheme}{tls}" for scheme in ("neo4j", "bolt") for tls in ("", "+s", "+ssc")]

Rows = list[list[Any]]
Outcome = TypeVar("Outcome")

# The driver warns of each retry, and of labels that a first load has yet to create.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Run(Protocol):
    def __call__(self, query: str, /, **parameters: Any) -> Rows: ...


class Connection:
    """It connects on first use, and is safe to share between threads.

    `settings` says where the user sets the account and the database, for error messages.
    """

    def __init__(
        self,
        uri: str,
        username: str | None = None,
        password: str | None = None,
        database: str | None = None,
        settings: str = "WHYPATH_NEO4J_USERNAME, WHYPATH_NEO4J_PASSWORD and WHYPATH_NEO4J_DATABASE",
    ) -> None:
        scheme, _, rest = uri.strip().partition("://")
        account, _, host = rest.rpartition("@")
        host = host.removesuffix("/")
        name, _, port = host.partition("?")[0].rpartition("]")[2].partition(":")
        is_port = re.fullmatch("[0-9]{0,5}", port) and int(port or 0) < 1 << 16
        if scheme.lower() not in SCHEMES or not host or "/" in name or not is_port:
            # The address is not repeated: a mistyped one may show its password anywhere.
            raise InputError(
                "A Neo4j address looks like neo4j://localhost:7687, or neo4j+s://HOST with TLS."
            )
        given_name, _, given_password = map(unquote, account.partition(":"))
        password = given_password or password
        self._auth = (given_name or username or "neo4j", password) if password else None
        self._uri, self._database, self._settings = f"{scheme.lower()}://{host}", database, settings
        self.location = self._uri.partition("?")[0] + (f"/{database}" if database else "")

    def read(self, query: str, /, **parameters: Any) -> Rows:
        """One query, in a transaction that a read-only account may open."""
        with self._session(neo4j.READ_ACCESS) as session:
            return session.execute_read(_unit(lambda run: run(query, **parameters)))

    def write(self, work: Callable[[Run], Outcome]) -> Outcome:
        """Do `work` in one transaction, and again if that fails for a passing reason."""
        with self._session(neo4j.WRITE_ACCESS) as session:
            return session.execute_write(_unit(work))

    def change(self, query: str, /, **parameters: Any) -> Rows:
        """One query, in a transaction of its own that may write."""
        return self.write(lambda run: run(query, **parameters))

    @contextmanager
    def looking(self, seconds: float = 0) -> Iterator[neo4j.Transaction]:
        """A read transaction for streaming, which is never committed. 0 is no time limit."""
        with self._session(neo4j.READ_ACCESS) as session:
            transaction = session.begin_transaction(timeout=seconds)
            try:
                yield transaction
            finally:
                transaction.close()

    def check_version(self) -> None:
        """Refuse a server that says it is too old for the store's queries."""
        with self._explaining():
            agent = self._driver.get_server_info().agent
        if (found := re.match(r"Neo4j/(\d+)\.(\d+)", agent)) and (
            (int(found[1]), int(found[2])) < OLDEST
        ):
            oldest = ".".join(map(str, OLDEST))
            raise StoreError(f"{self.location} is {agent}. Upgrade it to Neo4j {oldest} or later.")

    @cached_property
    def _driver(self) -> neo4j.Driver:
        try:
            driver = neo4j.GraphDatabase.driver(
                self._uri,
                auth=self._auth,
                connection_timeout=CONNECT_SECONDS,
                connection_acquisition_timeout=CONNECT_SECONDS,
                max_transaction_retry_time=RETRY_SECONDS,
                telemetry_disabled=True,
            )
            weakref.finalize(self, driver.close)
            driver.verify_connectivity()  # A transaction would retry a wrong address for seconds.
        except (ValueError, exceptions.ConfigurationError) as error:
            raise StoreError(f"Cannot use {self.location}: {error}. Check the address.") from error
        return driver

    @contextmanager
    def _session(self, access: str) -> Iterator[neo4j.Session]:
        with (
            self._explaining(),
            self._driver.session(
                database=self._database,
                default_access_mode=access,
                # In a cluster, a read must not go to a member that has yet to see our last write.
                bookmark_manager=self._driver.execute_query_bookmark_manager,
            ) as session,
        ):
            yield session

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except exceptions.Neo4jError as error:
            raise StoreError(self._refusal(error.code or "", error.message or "")) from error
        except exceptions.DriverError as error:
            cause = str(error).partition("\n")[0].rstrip(":.")
            raise StoreError(
                f"Cannot reach {self.location} ({cause}). Check the address, that the server is "
                "running, and whether it needs TLS (neo4j+s://)."
            ) from error

    def _refusal(self, code: str, message: str) -> str:
        if "Security.Forbidden" in code or "ReadOnly" in code:
            return f"{self.location} forbids this: {message} Use an account that may do it."
        if "CredentialsExpired" in code:  # So has the first password of every new server.
            return f"{self.location} wants a new password. Change it in Neo4j's Browser or shell."
        if "AuthenticationRateLimit" in code:
            return f"{self.location} saw too many wrong passwords. Wait, and try again."
        if "Security" in code:
            return f"{self.location} refused the account or password. Check {self._settings}."
        if "DatabaseNotFound" in code:
            return f"{self.location} is no database on that server. Check {self._settings}."
        if "TimedOut" in code:
            return f"{self.location} ran out of time. Ask for less, or try when it is less busy."
        if ".Statement." in code:
            return f"{self.location} rejected the query: {message}"
        return f"{self.location} failed ({code}: {message}). Check its log, memory and disk."


def _unit(work: Callable[[Run], Outcome]) -> Callable[[neo4j.ManagedTransaction], Outcome]:
    @neo4j.unit_of_work(timeout=QUERY_SECONDS)
    def unit(transaction: neo4j.ManagedTransaction) -> Outcome:
        def run(query: str, /, **parameters: Any) -> Rows:
            return transaction.run(query, parameters).values()

        return work(run)

    return unit

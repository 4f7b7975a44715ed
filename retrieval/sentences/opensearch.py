"""The OpenSearch sentence store.

A text is written to an index of its own, `whypath-OWNER-draft-RANDOM`. Once every sentence is
counted there, the alias `whypath-OWNER-DIGEST` is moved to it in one step.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from uuid import uuid4

from opensearchpy import OpenSearch, exceptions, helpers

from kgstore.errors import InputError, StoreError
from kgstore.manifest import Source
from kgstore.settings import setting
from retrieval.sentences.store import Match, Sentence, absent
from retrieval.sentences.terms import indexed_terms

TIMEOUT = 60  # seconds
SEARCHES_PER_REQUEST = 50
SENTENCES_PER_REQUEST = 4000
BYTES_PER_REQUEST = 8 << 20  # Hosted clusters may take no more than 10 MB.
RETRIES = 6  # of what the server is too busy for, after 1, 2, 4… seconds

_BUSY = (429, 502, 503, 504)  # A gateway gives these with a page of its own.
_ANOTHER_PROGRAM = "did not answer as OpenSearch does", "Check WHYPATH_OPENSEARCH_URL."
_KEPT = {"type": "keyword", "index": False, "doc_values": False}
INDEX = {
    "settings": {
        "number_of_shards": 1,  # Each shard would score by word counts of its own.
        "auto_expand_replicas": "0-1",
        "refresh_interval": "-1",
        "similarity": {"default": {"type": "BM25", "k1": 1.2, "b": 0.75}},
    },
    "mappings": {
        "dynamic": "strict",
        "properties": {
            "terms": {"type": "text", "analyzer": "whitespace", "index_options": "freqs"},
            "sentence": _KEPT,
            "title": _KEPT,
            "url": _KEPT,
        },
    },
}


class OpenSearchStore:
    """A `SentenceStore` on a server. It deletes only indexes that carry `owner` in their name."""

    def __init__(self, url: str, owner: str) -> None:
        self.location, credentials = _split(url)
        self._prefix = f"whypath-{owner}-"
        if (authority := setting("OPENSEARCH_CA_CERTS")) and not Path(authority).is_file():
            raise InputError(f"{authority} is no file. Check WHYPATH_OPENSEARCH_CA_CERTS.")
        self._client = OpenSearch(
            self.location,
            http_auth=credentials,
            verify_certs=True,
            ca_certs=authority,
            timeout=TIMEOUT,
            max_retries=2,
        )

    def open(self, source: Source) -> "OpenSearchIndex":
        # Another machine may have loaded it, for a graph store that both share.
        aliases = self._aliases(f"whypath-*-{source.sentence_digest}")
        names = sorted(
            (name for names in aliases.values() for name in names),
            key=lambda name: not name.startswith(self._prefix),
        )
        if not names:
            raise absent(source, self.location)
        return OpenSearchIndex(self, names[0])

    @contextmanager
    def drafting(self) -> Iterator["_Draft"]:
        index = f"{self._prefix}draft-{uuid4().hex[:12]}"
        self._aliases(f"{index}*")  # Nothing is sent to a server that answers as another program.
        with self.client() as client:
            client.indices.create(index=index, body=INDEX)
        yield _Draft(self, index)

    def sweep(self, keep: Collection[str]) -> None:
        wanted = {self._prefix + digest for digest in keep}
        for index, names in self._aliases(f"{self._prefix}draft-*").items():
            if wanted.isdisjoint(names):
                with self.client() as client:
                    client.indices.delete(index=index)

    def point(self, digest: str, index: str) -> None:
        """Move a digest's alias to an index."""
        alias = self._prefix + digest
        earlier = [
            name for name, names in self._aliases(f"{self._prefix}*").items() if alias in names
        ]
        actions = [{"remove": {"index": name, "alias": alias}} for name in earlier]
        with self.client() as client:
            client.indices.update_aliases(
                body={"actions": [*actions, {"add": {"index": index, "alias": alias}}]}
            )

    @contextmanager
    def client(self) -> Iterator[OpenSearch]:
        """The client, with its failures turned into messages that hold no credentials."""
        try:
            yield self._client
        except exceptions.OpenSearchException as error:
            raise self.failure(*_explained(error)) from None

    def failure(
        self, cause: str, remedy: str = "See the server's log, and try again."
    ) -> StoreError:
        return StoreError(f"OpenSearch at {self.location} {cause}. {remedy}")

    def _aliases(self, pattern: str) -> dict[str, list[str]]:
        """The indexes whose name or alias matches, each with its aliases."""
        with self.client() as client:
            found = client.indices.get_alias(index=pattern)
        try:
            return {index: list(about["aliases"]) for index, about in found.items()}
        except (AttributeError, KeyError, TypeError):
            raise self.failure(*_ANOTHER_PROGRAM) from None


class OpenSearchIndex:
    def __init__(self, store: OpenSearchStore, alias: str) -> None:
        self._store, self._alias = store, alias

    def matches(self, queries: Sequence[Sequence[str]], depth: int) -> list[list[Match]]:
        found = []
        for start in range(0, len(queries), SEARCHES_PER_REQUEST):
            body: list[dict[str, Any]] = []
            for terms in queries[start : start + SEARCHES_PER_REQUEST]:
                query = {"bool": {"should": [{"term": {"terms": term}} for term in terms]}}
                search = {
                    "query": query,
                    "size": depth,
                    "_source": False,
                    "track_total_hits": False,
                }
                body += [{}, search]
            with self._store.client() as client:
                replies = client.msearch(body=body, index=self._alias)["responses"]
            for reply in replies:  # The request succeeds even if every search in it fails.
                if "error" in reply or reply["timed_out"] or reply["_shards"]["failed"]:
                    raise self._store.failure(f"failed a search ({_reason(reply)})")
                found.append(
                    [Match(int(hit["_id"]), hit["_score"]) for hit in reply["hits"]["hits"]]
                )
        return found

    def sentences(self, numbers: Sequence[int]) -> list[Sentence]:
        found = []
        for start in range(0, len(numbers), SENTENCES_PER_REQUEST):
            body = {"ids": list(map(str, numbers[start : start + SENTENCES_PER_REQUEST]))}
            with self._store.client() as client:
                replies = client.mget(body=body, index=self._alias, _source_excludes="terms")[
                    "docs"
                ]
            for reply in replies:
                if not reply.get("found"):
                    cause = f"has lost a sentence ({_reason(reply)})"
                    raise self._store.failure(cause, "Load the text again.")
                stored = reply["_source"]
                found.append(Sentence(stored["sentence"], stored["title"], stored["url"]))
        return found


class _Draft:
    def __init__(self, store: OpenSearchStore, index: str) -> None:
        self._store, self._index, self._count = store, index, 0

    def add(self, sentences: Sequence[Sentence]) -> None:
        actions = (
            {
                "_id": number,  # A request that is sent twice then writes each sentence once.
                "terms": indexed_terms(text),
                "sentence": text,
                "title": title,
                "url": url,
            }
            for number, (text, title, url) in enumerate(sentences, self._count)
        )
        with self._store.client() as client:
            for _, item in helpers.streaming_bulk(
                client,
                actions,
                chunk_size=SENTENCES_PER_REQUEST,
                max_chunk_bytes=BYTES_PER_REQUEST,
                raise_on_error=False,
                yield_ok=False,
                index=self._index,
                max_retries=RETRIES,
                initial_backoff=1,
            ):
                raise self._store.failure(f"refused a sentence ({_reason(item['index'])})")
        self._count += len(sentences)

    def publish(self, digest: str) -> None:
        with self._store.client() as client:
            client.indices.refresh(index=self._index, request_timeout=10 * TIMEOUT)
            count = client.count(index=self._index)["count"]
        if count != self._count:
            raise self._store.failure(f"holds {count:,} of {self._count:,} sentences")
        self._store.point(digest, self._index)


def _split(url: str) -> tuple[str, tuple[str, str] | None]:
    """The address without its credentials, and those. Variables override the address's own."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in parts.path + parts.query + parts.fragment:
        raise InputError(
            "The OpenSearch address must look like https://HOST:9200. Give the account in "
            "WHYPATH_OPENSEARCH_USERNAME and WHYPATH_OPENSEARCH_PASSWORD."
        )
    username = setting("OPENSEARCH_USERNAME") or unquote(parts.username or "")
    password = setting("OPENSEARCH_PASSWORD") or unquote(parts.password or "")
    address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    return address, (username, password) if username else None


def _explained(error: exceptions.OpenSearchException) -> tuple[str, str]:
    if isinstance(error, exceptions.SSLError):
        remedy = "Check the scheme, or name the CA's file in WHYPATH_OPENSEARCH_CA_CERTS."
        return "did not pass TLS verification", remedy
    if isinstance(error, exceptions.ConnectionTimeout):
        return f"did not answer in {TIMEOUT} seconds", "Try again when it is less busy."
    if isinstance(error, exceptions.ConnectionError):
        return "cannot be reached", "Start it, or check WHYPATH_OPENSEARCH_URL."
    if isinstance(error, exceptions.AuthenticationException):
        remedy = "Check WHYPATH_OPENSEARCH_USERNAME and WHYPATH_OPENSEARCH_PASSWORD."
        return "refused the account", remedy
    if isinstance(error, exceptions.TransportError) and isinstance(error.info, dict):
        cause = f"answered HTTP {error.status_code} ({_reason(error.info)})"
        return cause, "Check its health, and the account's rights on whypath-*."
    if isinstance(error, exceptions.TransportError) and error.status_code in _BUSY:
        return f"answered HTTP {error.status_code}", "Try again when it is up and less busy."
    return _ANOTHER_PROGRAM


def _reason(reply: dict[str, Any]) -> str:
    error = reply.get("error", "no reason given")
    return str(error.get("reason") or error.get("type") if isinstance(error, dict) else error)[:300]

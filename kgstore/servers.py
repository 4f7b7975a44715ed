"""Which servers to use in place of the embedded stores."""

from dataclasses import dataclass, field, fields

from kgstore.settings import setting

# Where Neo4j's paths are searched: in a local copy for many questions, by Cypher, or in the copy.
SEARCHES = ("auto", "live", "snapshot")


@dataclass(frozen=True)
class Servers:
    neo4j_uri: str | None = field(default=None, repr=False)
    neo4j_username: str | None = None
    neo4j_password: str | None = field(default=None, repr=False)
    neo4j_database: str | None = None
    opensearch_url: str | None = field(default=None, repr=False)
    neo4j_shared: str | None = None  # "yes" allows a first write beside other data
    neo4j_search: str | None = None  # one of SEARCHES

    @classmethod
    def from_environment(cls) -> "Servers":
        """Read `WHYPATH_NEO4J_URI` and its like."""
        return cls(**{f.name: setting(f.name.upper()) for f in fields(cls)})

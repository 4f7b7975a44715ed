import csv
import shlex

import polars as pl
import pytest

from kgstore.connecting import open_graph_store
from kgstore.embedded.store import EmbeddedStore
from kgstore.facts import Kind
from kgstore.manifest import Selection
from kgstore.paths import PathBudget, PathQuery
from kgstore.servers import Servers
from tests.graphs import put, random_facts, table

ODD = table(
    [
        ("=1+1", "-ing", "'=quoted", 0.1),
        ('say "hi"', "is a", "a;b,c", 1.234),
        ("007", "R", "NA", 1e-7),
        ("Ann", "R", "c1", 1000),
    ]
).with_columns(
    head_id=pl.Series([None, None, None, "@7"]),
    tail_concept=pl.Series([None, "abc", None, None]),
    sentence=pl.Series([None, None, "+A sentence.", None]),
)


@pytest.mark.parametrize("form", ["tsv", "parquet"])
def test_an_export_loads_back_unchanged(store, whypath, tmp_path, form):
    sources = [put(store, "../odd", ODD), put(store, "random", random_facts(1), Kind.CONCEPTNET)]
    files = whypath("export", tmp_path / "out", "--format", form).stdout.splitlines()
    assert files == [str(tmp_path / "out" / f"{stem}.{form}") for stem in ("___odd", "random")]
    for source, file in zip(sources, files, strict=True):
        whypath("load", "triples", file, "--source", "again")
        again = store.manifest().source("again")
        assert (again.digest, again.kind) == (source.digest, source.kind)
    assert "Load each kind" in whypath("load", "triples", *files, status=1).stderr


def test_an_export_says_that_it_leaves_sentences_out(whypath, saved, tmp_path):
    whypath("load", "text", saved("notes.txt", "Bees hum."))
    assert "not its sentences" in whypath("export", tmp_path / "out").stderr


def test_no_exported_cell_is_a_formula(home, whypath, tmp_path):
    put(EmbeddedStore(home), "odd", ODD)
    whypath("export", tmp_path / "out")
    rows = csv.reader((tmp_path / "out/odd.tsv").read_text().splitlines(), delimiter="\t")
    cells = [cell for row in rows for cell in row]
    assert "'=1+1" in cells and not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_an_export_overwrites_nothing(home, whypath, saved):
    kept = saved("out/odd.tsv", "mine")
    assert "Nothing is loaded" in whypath("export", kept.parent, status=1).stderr
    put(EmbeddedStore(home), "odd", ODD)
    assert "new or empty folder" in whypath("export", kept.parent, status=1).stderr
    assert kept.read_text() == "mine"


def import_rows(path):
    """A file's rows as `neo4j-admin` documents its headers: special fields, and properties."""
    types = {"": str, "string": str, "long": int, "double": float}
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            special, properties = {}, {}
            for field, cell in row.items():
                name, _, kind = field.partition(":")
                if kind[:2].isupper():
                    special[kind.partition("(")[0]], kind = cell, ""
                if name and cell:
                    values = list(map(types[kind.removesuffix("[]")], cell.split("\x1f")))
                    properties[name] = values if "[]" in kind else types[kind](cell)
            yield special, properties


@pytest.mark.server
def test_the_import_files_describe_a_working_store(database, whypath, home, tmp_path):
    put(embedded := EmbeddedStore(home), "odd", ODD)
    put(embedded, "random", random_facts(1))
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("WHYPATH_NEO4J_URI")
        notice = whypath("export", tmp_path / "out", "--format", "neo4j-admin").stderr
    words = shlex.split(notice.splitlines()[1])
    for option, _, path in (word.partition("=") for word in words if word.endswith(".csv")):
        for special, properties in import_rows(tmp_path / path):
            if option == "--nodes":
                query = f"CREATE (n:{special['LABEL']}) SET n = $properties"
            else:
                query = f"""
                MATCH (a:Concept {{whypath_key: $START_ID}}), (b:Concept {{whypath_key: $END_ID}})
                CREATE (a)-[r:`{special["TYPE"]}`]->(b) SET r = $properties"""
            database.change(query, properties=properties, **special)
    whypath("doctor", "--repair")
    imported = open_graph_store(home, Servers.from_environment())
    assert imported.manifest() == embedded.manifest()
    assert all(imported.facts(s).equals(embedded.facts(s)) for s in imported.manifest().sources)
    request = [[PathQuery(["c1", "c2"], ["c3"])]]
    found, wanted = (
        s.graph(Selection()).paths(request, PathBudget()) for s in (imported, embedded)
    )
    assert found[0].paths() == wanted[0].paths() != []
    assert put(imported, "more", random_facts(2)) in imported.manifest().sources

"""Every later whypath must open `store-1`. Never write it again: add a folder for a new format.

It was made by `load triples`, `conceptnet`, `atomic` and `text` and by `extract`, from a few
model-written lines, and then its cache was deleted.
"""

import shutil
from pathlib import Path

import pytest

from kgstore.manifest import FORMAT

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def first_store(home):
    shutil.copytree(HERE / "store-1", home)


def test_the_current_format_has_a_fixture():
    assert (HERE / f"store-{FORMAT}" / "manifest.json").exists()


def test_its_facts_and_sentences_are_read(printed):
    assert all(finding["ok"] for finding in printed("doctor"))
    [path] = printed("paths", "hall b", "lyon")
    assert path["concepts"] == ["Hall B", "Pump 7", "Acme Söhne", "Lyon"]
    assert [fact["weight"] for fact in path["facts"]] == [1, 2, 0.5]
    [path] = printed("paths", "snarfle", "painting")
    assert [fact["source"] for fact in path["facts"]] == ["notes", "conceptnet"]
    assert path["facts"][0]["url"] == "https://example.org/tools"
    assert printed("neighbors", "buy brush")[0]["head"] == "PersonX paints a wall"
    assert printed("search", "moss")[0]["sentence"] == "Glorps eat moss."
    assert printed("cypher", "MATCH ()-[r:based_in]->(c) RETURN c.name") == [{"c.name": "Lyon"}]


def test_it_keeps_its_version_through_a_load_and_an_unload(whypath, saved, printed):
    whypath("load", "triples", saved("more.csv", "Lyon,in,France\n"))
    assert printed("paths", "Pump 7", "France")
    whypath("unload", "more")
    assert printed("stats")["version"] == "78d4cbfa968dbae4"

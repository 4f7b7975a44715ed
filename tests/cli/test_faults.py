"""Faults that any command may meet. Those of a load are in `tests/kgstore` and `retrieval`."""

import gzip
import json
import os
import signal
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from retrieval.knowledge import KnowledgeBase
from retrieval.sentences.embedded import TantivyStore
from retrieval.sentences.loading import TextJob
from tests.graphs import random_facts, tsv
from tests.parsing import needs_parser
from tests.processes import run_apart
from tests.texts import NOTES
from tests.web_server import answering

FACTS = tsv(random_facts(1, concepts=60, facts=260))


def with_parser(test):
    for mark in needs_parser:
        test = mark(test)
    return test


@with_parser
def test_extract_survives_a_full_disk_and_a_kill(whypath, saved, printed):
    whypath("load", "text", saved("notes.txt", NOTES))
    before = printed("stats")
    assert "Free some space" in run_apart("extract", "notes", file_size=2000).stderr
    assert printed("stats") == before
    prelude = (  # Parsing is slow under the profiler that `kill_at` uses.
        "from kgstore.manifest import Manifest\n"
        "Manifest.to_json = lambda _: os.kill(os.getpid(), signal.SIGKILL)"
    )
    assert run_apart("extract", "notes", prelude=prelude).returncode == -signal.SIGKILL
    assert printed("stats") == before
    stages = printed("extract", "notes")["stages"]
    assert stages["sentences parsed now"] == 0
    assert printed("stats")["facts"] == stages["facts"] > 30


@with_parser
def test_loading_a_text_again_keeps_its_facts_or_says_that_they_go(whypath, saved, printed):
    whypath("load", "text", file := saved("notes.txt", "Glorps eat moss."))
    whypath("extract", "notes")
    before = printed("stats")
    whypath("load", "text", file)
    assert printed("stats") == before and before["facts"] == 1
    assert "Run extract again" in whypath("load", "text", saved("notes.txt", "Bees fly.")).stderr
    assert printed("stats")["facts"] == 0


def test_a_full_disk_leaves_no_part_of_an_export(whypath, saved, tmp_path):
    whypath("load", "triples", saved("facts.tsv", FACTS))
    assert "Free some space" in run_apart("export", tmp_path / "out", file_size=500).stderr
    assert not any((tmp_path / "out").iterdir())


def test_a_full_disk_leaves_an_earlier_page_whole(saved):
    page = saved("pages/why.html", "the earlier page")
    prelude = (
        "import cli.files, pathlib\n"
        f"main.command('save')(lambda: cli.files.save(pathlib.Path({str(page)!r}), 'x' * 900))"
    )
    assert "Free some space" in run_apart("save", prelude=prelude, file_size=500).stderr
    assert [path.read_text() for path in page.parent.iterdir()] == ["the earlier page"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_results_that_cannot_be_written_are_a_failure(whypath, saved):
    whypath("load", "triples", saved("facts.tsv", FACTS))
    with Path("/dev/full").open("w") as full:
        result = run_apart("stats", "--json", stdout=full)
    assert result.returncode == 1 and "Free some space" in result.stderr


def test_a_full_temporary_folder_is_not_blamed_on_the_file(tmp_path):
    piped = run_apart("load", "triples", "-", "--source", "a", input=FACTS, file_size=500)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped:
        zipped.writestr("a.tsv", "pen\tObjectUse\twrite\n" * 900)
    unpacked = run_apart("load", "atomic", tmp_path / "a.zip", file_size=500)
    assert "TMPDIR" in piped.stderr and "TMPDIR" in unpacked.stderr


def test_running_out_of_memory_is_reported(saved):
    prelude = "main.command('grow')(lambda: bytearray(4 << 30))"
    assert "Out of memory" in run_apart("grow", prelude=prelude, memory=1 << 30).stderr


def test_readers_see_whole_texts_while_a_writer_works(home, saved):
    def load(word):
        file = saved("notes.txt", f"Bees {word} now. Bees {word} later.")
        KnowledgeBase(home).load_text(TextJob([str(file)]))

    load("hum")
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(lambda: [load(word) for word in ("rest", "hum", "rest", "fly")])
        while not writing.done():
            hits = KnowledgeBase(home).search("bees")
            assert len(hits) == 2 and len({hit.sentence.text.split()[1] for hit in hits}) == 1
        writing.result()


def test_a_search_outlasts_a_text_that_is_replaced_and_restored(home, saved, monkeypatch):
    def load(word):
        KnowledgeBase(home).load_text(TextJob([str(saved("notes.txt", f"Bees {word} now."))]))

    def opened_between_loads(store, source):
        monkeypatch.setattr(TantivyStore, "open", plain)
        load("rest")
        try:
            return plain(store, source)
        finally:
            load("hum")

    load("hum")
    plain = TantivyStore.open
    monkeypatch.setattr(TantivyStore, "open", opened_between_loads)
    assert [hit.sentence.text for hit in KnowledgeBase(home).search("bees")] == ["Bees hum now."]


def test_repair_clears_a_killed_text_load_and_spares_the_users_folders(whypath, saved, home):
    own = [saved(f"home/{name}/keep.txt", "") for name in ("sentences/home-a", "cache/sentences/b")]
    run_apart("load", "text", saved("notes.txt", "Bees hum."), kill_at="return _Draft.add")
    assert (home / "sentences" / "home-draft").exists()
    whypath("doctor", "--repair")
    assert not (home / "sentences" / "home-draft").exists()
    assert all(path.exists() for path in own)


def test_a_home_that_is_a_file_is_left_alone(whypath, saved):
    file = saved("facts.tsv", FACTS)
    assert "Check the path" in whypath("load", "triples", file, "--home", file, status=1).stderr
    assert file.read_text() == FACTS


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({"body": gzip.compress(b"a,R,b\n"), "Content_Length": 999}, "give its path"),
        ({"body": b"a,R,b\nPlease sign in.\n"}, "/facts.csv, line 2"),
    ],
)
def test_a_download_that_is_cut_or_wrong_is_named_by_its_address(whypath, home, reply, message):
    with answering(200, **reply) as address:
        error = whypath("load", "triples", f"{address}/facts.csv", status=1).stderr.splitlines()[-1]
    assert address in error and message in error
    assert not (home / "manifest.json").exists()


@pytest.mark.parametrize(
    ("status", "kind", "body", "message"),
    [
        (200, "text/html", b"<html>A dashboard</html>", "did not answer as OpenSearch"),
        (200, "application/json", b'{"status": "fine"}', "did not answer as OpenSearch"),
        (503, "text/html", b"<html>Down for now</html>", "Try again when it is up"),
        (403, "application/json", json.dumps({"error": "no"}).encode(), "rights on whypath-*"),
    ],
)
def test_a_server_that_is_no_working_opensearch(whypath, saved, status, kind, body, message):
    command = "load", "text", saved("notes.txt", "Bees hum.")
    with answering(status, body, Content_Type=kind) as address:
        assert message in whypath(*command, "--opensearch-url", address, status=1).stderr


def test_a_silent_opensearch_is_given_up(whypath, saved, monkeypatch):
    monkeypatch.setattr("retrieval.sentences.opensearch.TIMEOUT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("WHYPATH_OPENSEARCH_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        command = "load", "text", saved("notes.txt", "Bees hum.")
        assert "did not answer in" in whypath(*command, status=1).stderr
        monkeypatch.setenv("WHYPATH_OPENSEARCH_CA_CERTS", "missing.pem")
        assert "missing.pem is no file" in whypath(*command, status=1).stderr


@pytest.mark.parametrize(
    "command",
    [["neighbors"], ["paths", "c1"], ["search"], ["cypher", "--"]],
    ids=lambda command: command[0],
)
def test_an_argument_that_is_no_text_gets_a_message(whypath, saved, command):
    whypath("load", "triples", saved("facts.tsv", FACTS))
    whypath("load", "text", saved("notes.txt", "Bees hum."))
    assert "not valid text" in whypath(*command, os.fsdecode(b"caf\xe9"), status=1).stderr


def test_an_empty_path_is_not_the_working_folder(whypath, saved, monkeypatch):
    monkeypatch.chdir(saved("private/diary.txt", "Bees hum.").parent)
    assert "A path is empty" in whypath("load", "text", "", status=1).stderr

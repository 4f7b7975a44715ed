"""`whypath download`, with small sets in the real ones' layouts, published on loopback."""

import hashlib
import json
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import PurePosixPath

import pytest

from reasoning.question_sets import QUESTION_SETS, Published


def lines(*ids):
    return "".join(json.dumps({"id": id}) + "\n" for id in ids).encode()


CSQA = {
    "train_rand_split.jsonl": lines("a", "b", "c", "d"),
    "dev_rand_split.jsonl": lines("e"),
    "test_rand_split_no_answers.jsonl": lines("f"),
    "inhouse_split_qids.txt": b"d\na\nb\n",
}
SPLIT = {"ihtrain.jsonl": lines("a", "b", "d"), "ihtest.jsonl": lines("c")}
OBQA = {name: name.encode() for name in ("train.jsonl", "dev.jsonl", "test.jsonl", "openbook.txt")}
ZIP = "OpenBookQA-V1-Sep2018.zip"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (files | {"train.tsv": b"unwanted"}).items():
            archive.writestr(f"OpenBookQA-V1-Sep2018/Data/Main/{name}", content)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """The folder that is served. Every set's addresses lead to it."""
    (site := tmp_path / "site").mkdir()
    for name, content in CSQA.items():
        (site / name).write_bytes(content)
    write_zip(site / ZIP, OBQA)
    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site)) as web:
        for name, real in list(QUESTION_SETS.items()):
            files = {
                file: Published(
                    f"http://127.0.0.1:{web.server_port}/{PurePosixPath(published.address).name}",
                    published.sha256 and hashlib.sha256((CSQA | OBQA)[file]).hexdigest(),
                )
                for file, published in real.files.items()
            }
            monkeypatch.setitem(QUESTION_SETS, name, replace(real, files=files))
        threading.Thread(target=web.serve_forever, args=[0.01]).start()
        yield site
        web.shutdown()


@pytest.mark.parametrize(("name", "files"), [("commonsenseqa", CSQA | SPLIT), ("openbookqa", OBQA)])
def test_a_set_is_fetched_and_fetching_again_changes_nothing(whypath, tmp_path, name, files):
    for _ in range(2):
        result = whypath("download", name, tmp_path / "out")
        assert contents(tmp_path / "out") == files
    assert result.stdout.splitlines() == [str(tmp_path / "out" / file) for file in files]


def test_a_dead_link_writes_nothing_and_a_copy_stands_in(whypath, tmp_path, site):
    copy = (site / "inhouse_split_qids.txt").rename(tmp_path / "renamed (1).txt")
    command = "download", "commonsenseqa", tmp_path / "out"
    error = whypath(*command, status=1).stderr
    assert "inhouse_split_qids.txt (HTTP 404)" in error
    assert "--from" in error
    assert not (tmp_path / "out").exists()
    whypath(*command, "--from", copy)
    assert contents(tmp_path / "out") == CSQA | SPLIT


@pytest.mark.parametrize("name", list(QUESTION_SETS))
def test_a_folder_of_copies_needs_no_download(whypath, tmp_path, site, name):
    result = whypath("download", name, tmp_path / "out", "--from", site)
    assert "Downloading" not in result.stderr
    assert "holds none of" in whypath("download", name, site, "--from", tmp_path, status=1).stderr


def test_changed_bytes_are_refused(whypath, tmp_path, site):
    (site / "dev_rand_split.jsonl").write_bytes(lines("x"))
    write_zip(site / ZIP, OBQA | {"dev.jsonl": b"edited"})
    (tmp_path / "cut.zip").write_bytes((site / ZIP).read_bytes()[:100])
    for arguments, message in [
        (["commonsenseqa"], "dev_rand_split.jsonl: its SHA-256 is"),
        (["openbookqa"], "its dev.jsonl is missing, or lacks the published checksum"),
        (["openbookqa", "--from", tmp_path / "cut.zip"], "cut short or damaged"),
        (["openbookqa", "--from", tmp_path / "none.zip"], "no such file"),
    ]:
        assert message in whypath("download", *arguments, tmp_path / "out", status=1).stderr
        assert not (tmp_path / "out").exists()


def test_a_file_of_the_users_is_not_replaced(whypath, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "test.jsonl").write_bytes(b"mine")
    assert "another file" in whypath("download", "openbookqa", tmp_path / "out", status=1).stderr
    assert contents(tmp_path / "out") == {"test.jsonl": b"mine"}

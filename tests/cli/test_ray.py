"""`extract` and `retrieve` on a real Ray cluster of two workers, against one process."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from kgstore.errors import ModelError, StoreError
from kgstore.manifest import Selection
from kgstore.paths import PathBudget
from retrieval import bulk_retrieval
from retrieval.cluster import ray_cluster
from retrieval.knowledge import KnowledgeBase
from retrieval.openie import bulk
from retrieval.question import Question
from tests.parsing import needs_parser
from tests.texts import CASES, NOTES

pytestmark = needs_parser

HEAD = """
import sys, ray
small = {"num_cpus": 2, "include_dashboard": False, "object_store_memory": 80 << 20}
cluster = ray.init("local", **small, _temp_dir=sys.argv[1])
print(cluster.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def address():
    """A cluster that stays on the loopback interface, and reports to nobody."""
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        # Without this file, Ray asks the cloud providers' metadata services where it is.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        with subprocess.Popen(
            [sys.executable, "-c", HEAD, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"HOME": folder},
        ) as head:
            found = head.stdout.readline().strip()
            assert found, "Ray did not start."
            yield found


def test_a_cluster_gives_what_one_process_does(whypath, address, tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "CHUNK", 10)
    monkeypatch.setattr(bulk_retrieval, "CHUNK", 3)
    notes, questions = tmp_path / "notes.txt", tmp_path / "questions.jsonl"
    notes.write_text(NOTES)
    records = ({"question": case.question, "choices": case.choices} for case in CASES)
    questions.write_text("\n".join(map(json.dumps, records)))

    def results(name, *options):
        home = "--home", tmp_path / name
        whypath("load", "text", notes, *home)
        report = whypath("extract", "notes", "--json", *home, *(options or ("--workers", 1)))
        evidence = whypath("retrieve", questions, "--hops", 2, *home, *options)
        return json.loads(report.stdout), evidence.stdout

    report, evidence = results("alone")
    assert report["stages"]["facts"] > 20 and '"sentence"' in evidence
    assert results("together", "--ray", address) == (report, evidence)


def test_a_node_that_differs_is_refused(whypath, address, home, tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text(NOTES)
    whypath("load", "text", tmp_path / "notes.txt")
    knowledge, questions = KnowledgeBase(home), [Question.of("Which?", ["this", "that"])]
    monkeypatch.setattr(bulk, "fingerprint", lambda parser: "newer rules")
    with pytest.raises(ModelError, match=r"node.*another version"), ray_cluster(address):
        knowledge.extract("notes")
    with pytest.raises(StoreError, match="other knowledge"), ray_cluster(address):
        pending = bulk_retrieval.retrieve_all(knowledge, Selection(), PathBudget(), questions)
        whypath("unload", "notes")
        list(pending)


def test_a_wrong_address_is_refused_at_once(whypath):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert "Cannot join" in whypath("extract", "notes", "--ray", address, status=1).stderr
    assert "not a Ray address" in whypath("extract", "notes", "--ray", "local", status=1).stderr
    assert "--workers" in whypath("extract", "n", "--ray", "auto", "--workers", 2, status=2).stderr

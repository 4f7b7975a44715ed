import csv
import json
import os
import socket
import subprocess
import sys

import pytest

from tests.graphs import conceptnet_dump

FACTS = [
    ("bee", "AtLocation", "hive"),
    ("hive", "UsedFor", "honey"),
    ("bear", "Desires", "honey"),
    ("guitar", "IsA", "instrument"),
]
QUESTION = {"id": "b1", "question": "Where do bees live?", "choices": ["bear", "hive"]}


@pytest.fixture(autouse=True)
def loaded(whypath, tmp_path):
    (tmp_path / "facts.csv").write_text(conceptnet_dump(FACTS))
    whypath("load", "conceptnet", tmp_path / "facts.csv")


def write(tmp_path, *records):
    (tmp_path / "q.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return tmp_path / "q.jsonl"


def test_ask_shows_chains_and_why_a_choice_has_none(whypath, tiny_model):
    choices = ["bear", "guitar", "giutar", "[red]\x1b[2J"]
    shown = whypath("ask", QUESTION["question"], *choices, "--model", tiny_model).stdout
    assert "bee —AtLocation→ hive —UsedFor→ honey ←Desires— bear  (conceptnet)" in shown
    assert "No path: out of reach" in shown
    assert "No path: not in the graph. Near names: guitar." in shown
    assert "[red]\\x1b[2J" in shown
    assert shown.count("%") == 4


def test_ask_says_when_the_text_alone_decided(whypath, tiny_model):
    assert (
        "The text alone decided" in whypath("ask", "Why?", "x", "y", "--model", tiny_model).stdout
    )


def test_ask_and_answer_give_the_same_record(whypath, tmp_path, tiny_model):
    model = "--model", tiny_model
    asked = json.loads(
        whypath("ask", QUESTION["question"], "bear", "hive", "--json", *model).stdout
    )
    file = write(tmp_path, QUESTION, QUESTION | {"id": "b2"})
    answered = list(map(json.loads, whypath("answer", file, *model).stdout.splitlines()))
    assert answered == [asked | {"id": "b1"}, asked | {"id": "b2"}]
    assert asked["knowledge_version"] == json.loads(whypath("stats", "--json").stdout)["version"]
    [path] = asked["choices"][1]["paths"]
    fact = {"head": "bee", "relation": "AtLocation", "tail": "hive", "source": "conceptnet"}
    assert path["facts"] == [fact | {"weight": 1.0}]


def test_the_leaderboard_file_has_each_id_and_label_as_text(whypath, tmp_path, tiny_model):
    ids = {"b1": "b1", "7-57": "7-57", 'a,"b"': 'a,"b"', "=1+1": "'=1+1", "'@x": "''@x"}
    file = write(tmp_path, *(QUESTION | {"id": id} for id in ids))
    command = "answer", file, "--model", tiny_model, "--leaderboard"
    answers = map(json.loads, whypath(*command, tmp_path / "out.csv").stdout.splitlines())
    written = (tmp_path / "out.csv").read_text()
    assert list(csv.reader(written.splitlines())) == [[ids[a["id"]], a["label"]] for a in answers]
    assert whypath(*command, "-").stdout == written
    withheld = whypath(*command, "-", "--require-evidence", "--eta", 0).stdout
    assert withheld.startswith("b1,\n")
    assert "given twice" in whypath(*command, file, status=2).stderr


def test_retrieve_needs_no_torch(tmp_path):
    program = "import sys; sys.modules['torch'] = None; from cli.main import main; main()"
    arguments = [sys.executable, "-c", program, "retrieve", write(tmp_path, QUESTION)]
    record = json.loads(subprocess.run(arguments, capture_output=True, check=True).stdout)
    assert record["id"] == "b1"
    assert [[len(p["facts"]) for p in c["paths"]] for c in record["choices"]] == [[3], [1]]
    arguments += ["--subgraphs", tmp_path / "graphs", "--unlabelled"]
    coverage = json.loads(subprocess.run(arguments, capture_output=True, check=True).stdout)
    assert (coverage["choices_linked"], coverage["right_choices_linked"]) == (1, None)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["ask", "Why?", "one"], 2, "needs 2 to 26 choices"),
        (["ask", " ", "a", "b"], 2, "The question is blank"),
        (["ask", "Why?", "a", "b", "--eta", "2"], 2, "--eta"),
        (["ask", "Why?", "a", "b", "--source", "nope"], 1, "The loaded sources are: conceptnet"),
        (["ask", "Why?", "a", "b", "--model", "nowhere"], 1, "holds no model.json"),
        (["answer", "missing.jsonl"], 1, "missing.jsonl: no such file"),
        (["retrieve", "q.jsonl", "--max-nodes", "9"], 2, "go with --subgraphs"),
        (["retrieve", "-", "--subgraphs", "g", "--labels", "l", "--unlabelled"], 2, "not both"),
    ],
)
def test_bad_input(whypath, arguments, status, message):
    assert message in whypath(*arguments, status=status).stderr


def test_a_bad_line_is_found_before_anything_is_printed(whypath, tmp_path):
    result = whypath("retrieve", write(tmp_path, *[QUESTION] * 200, {"question": "?"}), status=1)
    assert "q.jsonl, line 201" in result.stderr
    assert not result.stdout


def test_evaluate_refuses_unlabelled_questions(whypath, tmp_path):
    assert "whypath answer" in whypath("evaluate", write(tmp_path, QUESTION), status=1).stderr


def test_an_encoder_that_cannot_be_downloaded(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        cache = {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub")}
        arguments = [
            sys.executable,
            "-c",
            "from cli.main import main; main()",
            "ask",
            "Why?",
            "a",
            "b",
        ]
        result = subprocess.run(
            arguments, env=os.environ | hub | cache, capture_output=True, text=True, check=False
        )
    assert result.returncode == 1
    assert "Could not download the encoder FacebookAI/roberta-large" in result.stderr
    assert "Traceback" not in result.stderr

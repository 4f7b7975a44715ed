import csv
import io
import json
import tarfile
import zipfile

import pytest

from kgstore.readers.events import concept_of
from retrieval.knowledge import KnowledgeBase
from retrieval.question import Question
from tests.graphs import conceptnet_dump

EVENT = "PersonX plays the guitar"
RELATIONS = "oEffect oReact oWant xAttr xEffect xIntent xNeed xReact xWant".split()
TSV = f"""{EVENT}\txReact\thappy
{EVENT}\toEffect\tnone
{EVENT}\txWant\t
pick\tObjectUse\t"strum" a chord
{EVENT}\tHinderedBy\tPersonX doesn't own one.
"""


def edition_2019():
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["event", *RELATIONS, "prefix", "split"])
    for answers in (
        {"xAttr": ["musical"], "oReact": ["none"], "xIntent": ["to make music", "PersonY"]},
        {"xAttr": ["musical."], "oWant": ["NONE"]},
    ):
        lists = (json.dumps(answers.get(relation, [])) for relation in RELATIONS)
        writer.writerow([EVENT, *lists, '["plays", "guitar"]', "dev"])
    return text.getvalue()


@pytest.mark.parametrize(
    ("phrase", "concept"),
    [
        (EVENT, "play guitar"),
        ("PersonX gives PersonY's dog a ___", "give dog"),
        ("PersonX accidentally poured it", "accidentally pour it"),
        ("PersonX lives alone", "live alone"),
        ("Person X is very tired.", "very tired"),
        ("PersonX can't talk to PersonY", "not talk"),
        ("to go to the store", "go to store"),
        ("excited", "excited"),
        ("vitamin A", "vitamin a"),
        ("x-ray", "x-ray"),
        ("PersonY", ""),
    ],
)
def test_a_phrase_hangs_on_its_plain_concept(phrase, concept):
    assert concept_of(phrase) == concept


def test_both_editions_load_side_by_side(whypath, saved, loaded, printed):
    report = whypath("load", "atomic", saved("v4_atomic_dev.csv", edition_2019())).stdout
    assert "Dropped 2: the answer is none" in report and "Dropped 1: names only a person" in report
    derived = [(EVENT, "Involves", "guitar", 0.5), (EVENT, "Involves", "play", 0.5)]
    stated = [(EVENT, "xAttr", "musical", 2), (EVENT, "xIntent", "to make music", 1)]
    assert loaded("head", "relation", "tail", "weight") == derived + stated
    whypath("load", "atomic", saved("test.tsv", TSV))
    assert {s["name"]: s["facts"] for s in printed("stats")["sources"]} == {
        "atomic": 4,
        "atomic2020": 5,
    }
    assert printed("neighbors", "strum chord")[0]["tail"] == '"strum" a chord'


@pytest.mark.parametrize("text", ["Sam played guitar. How does Sam feel?", "Sam has a guitar."])
def test_a_question_reaches_an_event_as_it_was_worded(whypath, saved, text):
    whypath("load", "atomic", saved("test.tsv", TSV))
    [evidence] = KnowledgeBase().retriever().retrieve([Question.of(text, ["happy", "sad"])])
    best = evidence.as_json()["choices"][0]["paths"][0]["facts"]
    assert list(best[-1].values())[:4] == [EVENT, "xReact", "happy", "atomic2020"]
    assert len(best) == (1 if "played" in text else 2)


def test_a_header_says_which_column_is_which(whypath, saved, loaded):
    whypath("load", "atomic", saved("a.csv", "Tail;Relation;Head;Note\nstrum;objectuse;pick;ok\n"))
    assert loaded() == [("pick", "ObjectUse", "strum")]


def test_an_event_joins_conceptnet(whypath, saved):
    whypath("load", "atomic", saved("test.tsv", TSV))
    whypath(
        "load", "conceptnet", saved("cn", conceptnet_dump([("play guitar", "Causes", "noise")]))
    )
    shown = whypath("paths", "noise", "happy").stdout
    assert shown.startswith(f"noise ←Causes— play guitar ≈ {EVENT} —xReact→ happy")


def test_archives_give_each_fact_once_and_write_nowhere(whypath, saved, loaded, tmp_path):
    whypath("load", "atomic", plain := saved("v4_atomic_dev.csv", edition_2019()))
    whypath("load", "atomic", saved("test.tsv", TSV))
    expected = loaded("head", "relation", "tail", "weight")
    with tarfile.open(tmp_path / "atomic_data.tgz", "w:gz") as tar:
        tar.add(plain, "../v4_atomic_all_agg.csv")
        tar.add(saved("other", "not ATOMIC"), "v4_atomic_trn.csv")
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as zipped:
        for name, text in {"a/test.tsv": TSV, "__MACOSX/a/._test.tsv": "\0", "README": "x"}.items():
            zipped.writestr(name, text)
    for name, source in {"atomic_data.tgz": "atomic", "data.zip": "atomic2020"}.items():
        assert f"--source {source}" in whypath("load", "atomic", tmp_path / name, status=1).stderr
        whypath("load", "atomic", tmp_path / name, "--source", source)
    assert loaded("head", "relation", "tail", "weight") == expected
    assert not (tmp_path.parent / "v4_atomic_all_agg.csv").exists()


def test_bad_archives_are_refused_by_name(whypath, saved, tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "data.zip", "w") as zipped:
        zipped.writestr("dev.tsv", TSV + "cat\tIsA\tpet\n")
    assert f"{path}/dev.tsv, line 6" in whypath("load", "atomic", path, status=1).stderr
    for name in ("cut.zip", "cut.tgz"):
        cut = saved(name, path.read_bytes()[:50])
        assert "cut short or damaged" in whypath("load", "atomic", cut, status=1).stderr
    monkeypatch.setattr("kgstore.archives.MAX_UNPACKED_BYTES", 10)
    assert "Unpack it yourself" in whypath("load", "atomic", path, status=1).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (edition_2019().replace('"[""NONE""]"', "[none"), "line 3: oWant must be a JSON list"),
        (edition_2019() + "PersonX sings,[]\n", "line 4: expected 12 columns, but found 2"),
        ("cat\tIsA\tpet\n", "line 1: expected an event"),
        ("", "holds no facts"),
    ],
    ids=range(4),
)
def test_a_bad_file_names_its_line(whypath, saved, loaded, text, message):
    assert message in whypath("load", "atomic", saved("bad.csv", text), status=1).stderr
    assert loaded() == []

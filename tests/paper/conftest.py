import json
import random

import pytest

from tests.graphs import conceptnet_dump


@pytest.fixture
def files(whypath, tmp_path):
    """Questions that only the loaded graph can answer: the right relation is AtLocation."""
    rng, facts, lines = random.Random(0), [], []
    places = [f"p{number}" for number in range(20)]
    for number in range(160):
        choices, right = rng.sample(places, 3), rng.randrange(3)
        relations = ["AtLocation" if n == right else "Antonym" for n in range(3)]
        facts += [(f"t{number}", r, place) for r, place in zip(relations, choices, strict=True)]
        text = f"where is t{number}" + " if not lost" * (number % 8 == 0)
        record = {"question": text, "choices": choices, "answer": "ABC"[right]}
        record["gold_path"] = [[f"t{number}", "AtLocation", choices[right]]]
        lines.append(json.dumps(record) + "\n")
    (tmp_path / "facts.csv").write_text(conceptnet_dump(facts))
    (tmp_path / "facts.tsv").write_text("".join("\t".join(fact) + "\n" for fact in facts))
    (tmp_path / "train.jsonl").write_text("".join(lines[:128]))
    (tmp_path / "dev.jsonl").write_text("".join(lines[128:]))
    whypath("load", "conceptnet", tmp_path / "facts.csv")
    return [tmp_path / "train.jsonl", "--dev", tmp_path / "dev.jsonl", "--device", "cpu"]


@pytest.fixture
def train(files, tiny_encoder):
    quick = ["--transe-epochs", 2, "--graph-epochs", 2, "--scored-paths", 1]
    return ["train", *files, "--preset", "paper", *quick, "--encoder", tiny_encoder]

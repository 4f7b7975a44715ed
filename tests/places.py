"""Questions that only the graph can answer: the right choice is the one with an AtLocation fact."""

import json
import random

from tests.graphs import conceptnet_dump


def load_places(whypath, folder, questions=160, dev=32):
    """Load the facts, and return the files of training and dev questions."""
    rng, facts, lines = random.Random(0), [], []
    for number in range(questions):
        choices = [f"p{place}" for place in rng.sample(range(40), rng.randint(2, 4))]
        right = rng.choice(choices)
        facts += [(f"t{number}", "AtLocation" if c == right else "Antonym", c) for c in choices]
        record = {"question": f"where is t{number}", "choices": choices, "answer": right}
        lines.append(json.dumps(record) + "\n")
    (folder / "facts.csv").write_text(conceptnet_dump(facts))
    (folder / "train.jsonl").write_text("".join(lines[dev:]))
    (folder / "dev.jsonl").write_text("".join(lines[:dev]))
    whypath("load", "conceptnet", folder / "facts.csv")
    return folder / "train.jsonl", folder / "dev.jsonl"

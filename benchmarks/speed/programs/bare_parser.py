"""Parse every nth sentence with the components and batches that `extract` uses. Keep nothing."""

from pathlib import Path

import spacy
from thinc.api import use_ops

from benchmarks.speed.programs import run


def main(path, start, step, backend):
    with use_ops("numpy", use_blis=backend == "blis"):
        unused = ["ner", "senter", "lemmatizer", "attribute_ruler"]
        pipeline = spacy.load("en_core_web_sm", exclude=unused)
    sentences = Path(path).read_text(encoding="utf-8").split("\n")[start::step]
    return sum(1 for _ in pipeline.pipe(sentences, batch_size=128))


run(main)

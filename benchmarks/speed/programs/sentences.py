"""Write the sentences that `load text` finds in a file, one a line, and count them."""

from collections import Counter
from pathlib import Path

from benchmarks.speed.programs import run
from retrieval.corpora.reading import read_sentences


def main(articles, path):
    texts = [sentence.text for sentence in read_sentences(Path(articles), None, Counter())]
    Path(path).write_text("\n".join(texts), encoding="utf-8")
    return len(texts)


run(main)

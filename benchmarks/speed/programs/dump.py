"""Generate a dump in ConceptNet's layout.

One row in ten is English to English, its terms follow a power law, and its rows are sorted and as
long as the release's.
"""

from pathlib import Path

import numpy as np
import polars as pl
from xopen import xopen

from benchmarks.speed.programs import run

RELATIONS = """Antonym AtLocation CapableOf DerivedFrom EtymologicallyRelatedTo FormOf HasContext
IsA PartOf RelatedTo SimilarTo Synonym UsedFor""".split()
LANGUAGES = "de en es fi fr it ja la nl pt ru zh".split()
SYLLABLES = [a + b for a in "bcdfghklmnprstvw" for b in ("a", "e", "i", "o", "u", "ar", "en", "il")]
ABOUT = (
    '{{"dataset": "/d/wiktionary/{}", "license": "cc:by-sa/4.0", "sources": [{{"contributor": '
    '"/s/resource/wiktionary/{}", "process": "/s/process/wikiparsec/2"}}], "weight": {}}}'
)


def main(path: str, rows: int) -> None:
    rng = np.random.default_rng(0)

    def drawn(values: list[str], size: int) -> pl.Series:
        return pl.Series(values).gather(rng.integers(len(values), size=size))

    size = rows // 24  # The release has about 1.2 M English terms.
    terms = drawn(SYLLABLES, size) + drawn(SYLLABLES, size) + drawn(["", "", "_"], size)
    terms = terms + drawn(SYLLABLES, size) + drawn(["", *SYLLABLES], size)

    def uris(languages: pl.Series) -> pl.Series:
        ranks = (size * rng.random(len(languages)) ** 3).astype(np.int64)
        senses = drawn(["", "", "/n", "/v", "/n/wn/act"], len(languages))
        return "/c/" + languages + "/" + terms.gather(ranks) + senses

    others = [language for language in LANGUAGES if language != "en"]
    parts = [(relation, language) for relation in RELATIONS for language in LANGUAGES]
    partial = Path(path).with_suffix(".partial.gz")
    partial.parent.mkdir(parents=True, exist_ok=True)
    with xopen(partial, "wb", compresslevel=2) as file:
        for relation, language in parts:
            english = language == "en"
            count = rows // len(RELATIONS) // 10 if english else rows * 9 // 10 // len(parts[13:])
            tails = ["en"] if english else [language, language, "en", *others[:1]]
            table = pl.DataFrame(
                {
                    "head": uris(drawn([language], count)),
                    "tail": uris(drawn(tails, count)),
                    "weight": drawn(["1.0", "1.0", "1.0", "2.0", "0.5"], count),
                }
            ).sort("head", "tail")
            about = pl.format(ABOUT, pl.lit(language), pl.lit(language), "weight")
            uri = pl.format(f"/a/[/r/{relation}/,{{}}/,{{}}/]", "head", "tail")
            table = table.select(
                uri.alias("uri"), pl.lit(f"/r/{relation}"), "head", "tail", about.alias("about")
            )
            text = table.write_csv(separator="\t", include_header=False, quote_style="never")
            file.write(text.encode())
    partial.replace(path)


run(main)

"""The lexicon: from a run of words to the concepts that it may name."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import polars as pl

from kgstore.cache import cached
from kgstore.facts import ID_SEPARATOR, Concept, fold
from kgstore.store import Graph
from retrieval.words import lemma_form, name_words

LAYOUT = 1  # Raise it when forms or lemmas change, so that cached lexicons are rebuilt.


class Lexicon:
    """Each concept under two forms: its words, and their lemmas less any inner determiners."""

    def __init__(self, concepts: pl.DataFrame, forms: pl.DataFrame) -> None:
        self._concepts = concepts
        self._forms = tuple(forms["form"].to_list())  # The garbage collector would search a list.
        self._owners = forms["concept"].to_numpy()
        self.look_up = lru_cache(maxsize=1 << 16)(self._look_up)

    @classmethod
    def of(cls, graph: Graph, cache: Path | None = None) -> "Lexicon":
        """A graph's lexicon, kept under the folder `cache` if one is given."""

        def build() -> dict[str, pl.DataFrame]:
            concepts = graph.concepts()
            return {"concepts": concepts, "forms": _forms(concepts["name"].to_list())}

        if cache is None:
            return cls(**build())
        return cls(**cached(cache / graph.version / f"lexicon-{LAYOUT}", build))

    def near_names(self, name: str, limit: int = 3) -> list[str]:
        """The names spelled most like one that the graph lacks."""
        from rapidfuzz import fuzz, process

        found = process.extract(
            fold(name), self._folded_names, scorer=fuzz.ratio, limit=limit, score_cutoff=75
        )
        return list(dict.fromkeys(self._concepts["name"][number] for _, _, number in found))

    def _look_up(self, form: str) -> tuple[tuple[Concept, ...], bool]:
        """The concepts of this form, and whether a longer form begins with it."""
        start = bisect_left(self._forms, form)
        stop = start
        while stop < len(self._forms) and self._forms[stop] == form:
            stop += 1
        owners = self._owners[start:stop].tolist()
        goes_on = stop < len(self._forms) and self._forms[stop].startswith(f"{form} ")
        return tuple(Concept._make(self._concepts.row(owner)) for owner in owners), goes_on

    @cached_property
    def _folded_names(self) -> list[str]:
        return [key.partition(ID_SEPARATOR)[0] for key in self._concepts["key"]]


def _forms(names: Sequence[str]) -> pl.DataFrame:
    forms, owners = [], []
    for number, name in enumerate(names):
        words = name_words(name)
        # A name of signs alone, such as "<=", has no words, and is its own form.
        for form in {" ".join(words), lemma_form(words)}:
            forms.append(form or fold(name))
            owners.append(number)
    schema = {"form": pl.String, "concept": pl.Int32}
    return pl.DataFrame([forms, owners], schema, orient="col").sort("form", "concept")

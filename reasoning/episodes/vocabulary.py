"""The model-written domains: kinds of thing, relations, and ways to speak of them."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

Split = Literal["train", "dev", "test"]

# Whole domains that training never sees. Dev picks the weights, and test is what is reported.
DEV = frozenset({"hotels", "gadgets", "mining", "fisheries", "railway"})
TEST = frozenset(
    {
        "insurance",
        "data_centre",
        "theatre",
        "clinical_trials",
        "gardening",
        "geology",
        "courts",
    }
)


@dataclass(frozen=True, eq=False)
class Relation:
    """In a phrase, `{}` stands for the other end of the fact."""

    head: str  # types
    tail: str
    names: list[str]
    inverse_names: list[str]
    tail_nouns: list[str]  # the tail is "the NOUN of HEAD"
    head_nouns: list[str]
    tail_does: list[str]  # what is true of the tail
    head_does: list[str]
    ask_tail: list[str]  # whole questions
    ask_head: list[str]
    symmetric: bool = False


@dataclass(frozen=True)
class Step:
    """A relation, walked from head to tail if `forward`. A symmetric one is always forward."""

    relation: Relation
    forward: bool

    @classmethod
    def of(cls, relation: Relation, forward: bool) -> "Step":
        return cls(relation, forward or relation.symmetric)

    @property
    def reverse(self) -> "Step":
        return Step.of(self.relation, not self.forward)

    @property
    def reaches(self) -> str:
        return self.relation.tail if self.forward else self.relation.head


@dataclass(frozen=True)
class Pattern:
    """A whole question, worded as no frame would. It has a `{}` for the start of each chain."""

    text: str
    chains: list[list[Step]]
    negated: bool  # The answer is where the last chain does not lead.

    @classmethod
    def of(cls, formula: str, text: str, relations: list[Relation]) -> "Pattern":
        """In `a > ~b & !c`, a step is a relation's first name, and `~` walks it backward."""
        steps = {r.names[0]: Step.of(r, True) for r in relations}
        steps |= {f"~{name}": step.reverse for name, step in steps.items()}
        parts = formula.replace("!", "").split("&")
        chains = [[steps[name.strip()] for name in part.split(">")] for part in parts]
        return cls(text, chains, "!" in formula)


@dataclass(frozen=True)
class Domain:
    name: str
    types: dict[str, list[str]]  # the nouns for each type
    values: dict[str, list[str]]  # real names, for the types that are not given invented ones
    relations: list[Relation]
    patterns: list[Pattern]


@cache
def domains(split: Split) -> list[Domain]:
    found = []
    for path in sorted((Path(__file__).parent / "domains").glob("*.toml")):
        for name, domain in tomllib.loads(path.read_text(encoding="utf-8")).items():
            if split == ("dev" if name in DEV else "test" if name in TEST else "train"):
                relations = [Relation(**relation) for relation in domain["relations"]]
                patterns = [
                    Pattern.of(f, text, relations) for f, text in domain.get("questions", ())
                ]
                values = domain.get("values", {})
                found.append(Domain(name, domain["types"], values, relations, patterns))
    return found

"""Everything that can be chosen about a `paper` model. It is saved with the weights."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import TypeAdapter

from reasoning.description import Described
from reasoning.graph.compgcn import Composition
from reasoning.paper.encoders import TextSide

TUNED_TEXT_NOISE = 0.15


@dataclass(frozen=True)
class Configuration:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    text: TextSide = field(default_factory=TextSide)
    convolution: Literal["compgcn", "gcn", "rgcn"] = "compgcn"
    composition: Composition = "product"
    bases: int | None = None  # that CompGCN's first relations, or R-GCN's matrices, are mixed from
    bidirectional: bool = True
    attention: bool = True  # or the mean of a pair's paths
    wikipedia: bool = True  # whether paths may use facts that were extracted from text
    negation: bool = True
    negation_eta: float | None = None  # by default, training fits it on the dev questions
    scored_paths: int = 5  # the cheapest of each choice's candidates; 0 leaves the text alone

    transe_epochs: int = 20
    text_epochs: int = 3  # of an adapter, or of full fine-tuning
    epochs: int = 4
    batch: int = 32
    learning_rate: float = 5e-4
    text_noise: float | None = None  # by default, none if the encoder is frozen as it came
    seed: int = 0

    @property
    def shuffled_share(self) -> float:
        """The share of training questions whose choices trade their vectors."""
        if self.text_noise is None:
            return 0.0 if self.text.tuning == "frozen" else TUNED_TEXT_NOISE
        return self.text_noise


@dataclass(frozen=True)
class PaperDescription(Described):
    preset: str = "paper"
    configuration: Configuration = field(default_factory=Configuration)
    text_width: int = 0

    @classmethod
    def of(cls, record: dict[str, Any]) -> Self:
        return TypeAdapter(cls).validate_python(record)

"""The encoders that give `s`, one vector for each choice of a question."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import safetensors.torch
import torch
from huggingface_hub import hf_hub_download
from torch import Tensor

from kgstore.errors import InputError, ModelError
from reasoning.encoder import Encoder
from reasoning.packing import Tokens, pack
from reasoning.pretrained import ROBERTA_LARGE, Pretrained
from reasoning.text_model import TextModel
from retrieval.question import Question

# Questions to [their distinct choices, width].
Encode = Callable[[Sequence[Question]], Tensor]

FAMILIES = ("bert", "roberta", "xlm-roberta", "electra", "xlnet", "deberta", "deberta-v2")


@dataclass(frozen=True)
class TextSide:
    """An encoder, and how it was tuned before it was frozen.

    `borrowed` is the adapter of a `default` model, read as it was trained: packed, by the mean.
    """

    encoder: Pretrained = ROBERTA_LARGE
    tuning: Literal["frozen", "adapter", "full", "borrowed"] = "frozen"
    adapter_rank: int = 16
    adapter_layers: int | None = None  # of a borrowed adapter; a new one is on every layer

    def open(self, weights: bytes, device: torch.device) -> Encode:
        """The encoder with its tuned `weights`, which a frozen one has none of."""
        tuned = safetensors.torch.load(weights) if weights else {}
        if self.tuning == "borrowed":
            return _borrowed(self, tuned, device)
        if self.tuning == "frozen" and family_of(self.encoder) == "roberta":
            return _unpadded_roberta(self.encoder, device)
        from reasoning.paper.hub_encoder import HubEncoder

        return HubEncoder(self, device).with_weights(tuned)


def pinned(name: str) -> Pretrained:
    """An encoder of a known family, named so that it is found unchanged later."""
    folder = _config_file(Pretrained(name)).parent
    encoder = Pretrained(str(folder.resolve())) if folder == Path(name) else None
    encoder = encoder or Pretrained(name, folder.name)
    if (family := family_of(encoder)) not in FAMILIES:
        raise ModelError(f"{name} is a {family} model. Give one of: {', '.join(FAMILIES)}.")
    return encoder


def family_of(encoder: Pretrained) -> str:
    path = _config_file(encoder)
    try:
        return str(json.loads(path.read_bytes())["model_type"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path} does not describe an encoder ({error}).") from error


def check_length(question: Question, tokens: int, limit: int) -> None:
    if tokens > limit:
        raise InputError(
            f"Question {question.id} and one of its choices take {tokens} tokens, and the encoder "
            f"reads at most {limit}. Shorten them."
        )


def _config_file(encoder: Pretrained) -> Path:
    if Path(encoder.name).is_dir():
        return Path(encoder.name) / "config.json"
    try:
        return Path(hf_hub_download(encoder.name, "config.json", revision=encoder.revision))
    except Exception as error:  # The hub's errors share no root with its HTTP client's.
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"{encoder.name} is no folder, and could not be fetched from huggingface.co: {cause}"
        ) from error


def _unpadded_roberta(pretrained: Pretrained, device: torch.device) -> Encode:
    """The same vectors as Transformers gives, sooner. The other families need segment ids."""
    encoder = Encoder(pretrained, device)

    def encode(questions: Sequence[Question]) -> Tensor:
        sequences = []
        for question in questions:
            for choice in question.distinct_choices:
                ids = encoder.tokenizer.encode(question.text, choice).ids
                check_length(question, len(ids), encoder.max_tokens)
                sequences.append(Tokens(ids))
        packed = pack(sequences, device)
        firsts = packed.positions == 0
        vectors: Tensor = encoder(packed)[firsts][packed.segments[firsts].argsort()]
        return vectors

    return encode


def _borrowed(side: TextSide, tuned: dict[str, Tensor], device: torch.device) -> Encode:
    text = TextModel(Encoder(side.encoder, device), side.adapter_layers or 0, side.adapter_rank)
    text.load_state_dict(tuned)
    text.eval().encoder.merge()

    def encode(questions: Sequence[Question]) -> Tensor:
        packed = pack([text.tokenize(question) for question in questions], device)
        sizes = [1 + len(question.distinct_choices) for question in questions]
        return torch.cat([rows[1:] for rows in packed.means(text.encoder(packed)).split(sizes)])

    return encode

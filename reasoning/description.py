"""A model's folder: `model.json`, which describes it, and its files of weights."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import safetensors.torch
import torch
from torch import Tensor

from kgstore.atomic_write import replacing
from kgstore.errors import InputError, ModelError
from reasoning.pretrained import MINILM, ROBERTA_LARGE, Pretrained

FORMAT = 2
SHIPPED = Path(__file__).parent / "weights"
DESCRIPTION, TEXT_WEIGHTS, GRAPH_WEIGHTS = "model.json", "text.safetensors", "graph.safetensors"
RERANKER_WEIGHTS = "reranker.safetensors"


@dataclass(frozen=True)
class Described:
    """What the descriptions of both presets have in common."""

    preset: str = ""
    training: list[dict[str, Any]] = field(default_factory=list)  # one entry for each run
    sha256: dict[str, str] = field(default_factory=dict)  # of each file of weights

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:16]

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n"

    @classmethod
    def of(cls, record: dict[str, Any]) -> Self:
        return cls(**record)

    @classmethod
    def read(cls, folder: Path) -> Self:
        with _record(folder) as record:
            if record["preset"] != cls.preset:
                raise ModelError(
                    f"{folder} holds a model of the preset {record['preset']!r}, and this needs "
                    f"one of {cls.preset!r}."
                )
            return cls.of(record)

    def weights(self, folder: Path, name: str) -> bytes:
        """A file of weights, checked against this description."""
        path = folder / name
        content = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self.sha256.get(name):
            raise ModelError(
                f"{path} is missing, damaged or from another model. Restore it, or train again."
            )
        return content

    def write(self, folder: Path, files: Mapping[str, bytes]) -> Self:
        """Write the weights, and then the description that makes them a model, and return it."""
        for name, content in files.items():
            with replacing(folder / name) as scratch:
                scratch.write_bytes(content)
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        written = replace(self, sha256=digests)
        with replacing(folder / DESCRIPTION) as scratch:
            scratch.write_text(written.to_json(), encoding="utf-8")
        return written


@dataclass(frozen=True)
class Description(Described):
    preset: str = "default"
    text_encoder: Pretrained = ROBERTA_LARGE
    adapter_layers: int = 21
    adapter_rank: int = 16
    name_encoder: Pretrained = MINILM
    text_scale: float = 1.0  # Both scales are fitted on the dev questions.
    link_scale: float = 1.0

    @classmethod
    def of(cls, record: dict[str, Any]) -> Self:
        names = "text_encoder", "name_encoder"
        encoders: dict[str, Any] = {name: Pretrained(**record[name]) for name in names}
        return cls(**record | encoders)


def preset_of(folder: Path) -> str:
    with _record(folder) as record:
        return str(record["preset"])


def model_folder(model: Path | str | None) -> Path:
    """The folder that `--model` or `--from` names."""
    return SHIPPED if model in (None, "default") else Path(model or "")


def check_vacant(out: Path) -> None:
    if (out / DESCRIPTION).exists():
        raise InputError(f"{out} already holds a model. Choose another --out, or delete it first.")


def serialized(tensors: Mapping[str, Tensor], dtype: torch.dtype | None = None) -> bytes:
    """The content of a file of weights."""
    return safetensors.torch.save(
        {name: value.to("cpu", dtype).contiguous().clone() for name, value in tensors.items()}
    )


@contextmanager
def _record(folder: Path) -> Iterator[dict[str, Any]]:
    """The fields of `model.json`. What goes wrong in the block is blamed on the file."""
    path = folder / DESCRIPTION
    try:
        record = json.loads(path.read_bytes())
        if (found := record.pop("format")) != FORMAT:
            remedy = "Upgrade whypath." if found > FORMAT else "Train the model again."
            raise ModelError(
                f"{path} has format {found}, and this whypath reads {FORMAT}. {remedy}"
            )
        yield record
    except (FileNotFoundError, NotADirectoryError):
        raise ModelError(
            f"{folder} holds no {DESCRIPTION}. Give the folder of a finished `whypath train`, "
            "or `default` for the shipped model."
        ) from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"{path} is damaged ({error}). Restore it, or train again.") from error

"""One text adapter from several."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from kgstore.errors import InputError
from reasoning.description import TEXT_WEIGHTS, Description


def average_text(folders: Sequence[Path]) -> dict[str, Tensor]:
    """The mean of these models' text weights."""
    states, shapes = [], set()
    for folder in folders:
        described = Description.read(folder)
        shapes.add((described.text_encoder, described.adapter_layers, described.adapter_rank))
        if len(shapes) > 1:
            raise InputError(
                f"{folder} has another encoder or adapter size than {folders[0]}, so the two "
                "cannot be averaged."
            )
        weights = safetensors.torch.load(described.weights(folder, TEXT_WEIGHTS))
        states.append({name: value.float() for name, value in weights.items()})
    return averaged(states)


def averaged(states: Sequence[Mapping[str, Tensor]]) -> dict[str, Tensor]:
    """Each `up @ down` becomes the nearest one of the same rank to the mean of those products."""
    mean = {name: torch.stack([state[name] for state in states]).mean(0) for name in states[0]}
    for down in (name for name in mean if name.endswith(".down")):
        up, rank = f"{down.removesuffix('down')}up", len(mean[down])
        left, a = torch.linalg.qr(torch.cat([state[up] for state in states], 1) / len(states))
        right, b = torch.linalg.qr(torch.cat([state[down] for state in states]).T)
        u, sizes, v = torch.linalg.svd(a @ b.T, full_matrices=False)
        roots = sizes[:rank].sqrt()
        mean[up], mean[down] = left @ u[:, :rank] * roots, roots[:, None] * v[:rank] @ right.T
    return mean

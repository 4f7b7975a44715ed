"""Training on several processes under `torchrun`. Each takes a share of every batch.

The batches and the schedule are those of one process, so the weights are too, up to rounding.
"""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor, nn

from kgstore.errors import InputError
from kgstore.progress import log

Item = TypeVar("Item")


@contextmanager
def joined(out: Path, device: torch.device) -> Iterator[Path]:
    """Join torchrun's processes, if it started this one, and give the folder to train into.

    That is `out` for the first process. The others get a scratch folder, and keep quiet.
    """
    if not dist.is_torchelastic_launched():
        yield out
        return
    if device.type == "cuda":
        if device.index is not None:
            raise InputError("Under torchrun each process takes its own GPU. Use --device cuda.")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        if dist.get_rank() == 0:
            yield out
        else:
            log.setLevel(logging.WARNING)
            with TemporaryDirectory() as scratch:
                yield Path(scratch)
    finally:
        dist.destroy_process_group()


class Team:
    """The processes that share one stage. A team of one never communicates."""

    def __init__(self, together: bool) -> None:
        together = together and dist.is_initialized()
        self.rank, self.size = (dist.get_rank(), dist.get_world_size()) if together else (0, 1)

    def start_alike(self, identity: dict[str, str], checkpoint: Path) -> None:
        """Check that all were given the same task, and copy the first one's checkpoint to all."""
        if self.size == 1:
            return
        first = json.loads(self._from_first(json.dumps(identity).encode()))
        if changed := [key for key, value in identity.items() if first.get(key) != value]:
            raise InputError(
                f"Process {self.rank} has other {' and '.join(changed)} than the first. "
                "Give every node the same files and options."
            )
        saved = self._from_first(checkpoint.read_bytes() if checkpoint.exists() else b"")
        if self.rank and saved:
            checkpoint.write_bytes(saved)

    def share(self, batch: Sequence[Item]) -> Sequence[Item]:
        """This process's part of a batch. It may be empty."""
        return batch[self.rank :: self.size]

    def add_gradients(self, model: nn.Module) -> None:
        if self.size == 1:
            return
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        parts = [torch.zeros_like(p) if p.grad is None else p.grad for p in trained]
        total = nn.utils.parameters_to_vector(parts)
        dist.all_reduce(total)
        for parameter, part in zip(trained, total.split([p.numel() for p in trained]), strict=True):
            parameter.grad = part.view_as(parameter)

    def agree(self, wish: bool) -> bool:
        """The first process's wish, since clocks differ."""
        return wish if self.size == 1 else bool(self._from_first(b"yes" if wish else b""))

    def merge(self, records: Tensor, before: Tensor) -> None:
        """Give all what each has written to `records` since it was `before`, and update that."""
        if self.size == 1 or not records.numel():
            return
        written = records != before
        sums = torch.stack([records.where(written, 0), written.to(records.dtype)])
        dist.all_reduce(sums)
        before.copy_(records.copy_(torch.where(sums[1] > 0, sums[0] / sums[1], before)))

    def _from_first(self, content: bytes) -> bytes:
        size = torch.tensor(len(content))
        dist.broadcast(size, 0)
        array = np.zeros(int(size), np.uint8)
        if self.rank == 0:
            array[:] = np.frombuffer(content, np.uint8)
        if len(array):
            dist.broadcast(torch.from_numpy(array), 0)
        return array.tobytes()

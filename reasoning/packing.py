"""Token sequences laid end to end, so that the encoder never multiplies padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from reasoning.devices import upload


@dataclass(frozen=True)
class Tokens:
    """One sequence: a shared prefix, then branches that each continue it.

    Every branch restarts at the position after the prefix, and attends to the prefix and to
    itself. The prefix is encoded once, and attends to all of them, so their order does not matter.
    """

    prefix: Sequence[int]
    branches: Sequence[Sequence[int]] = ()

    def __len__(self) -> int:
        return len(self.prefix) + sum(map(len, self.branches))


@dataclass(frozen=True)
class Block:
    """Consecutive sequences of one length, which attend in one call."""

    count: int
    length: int
    mask: Tensor | None  # [count, 1, length, length]; None lets every token see every other


@dataclass(frozen=True)
class Packed:
    """Sequences in blocks of equal length.

    Padding would change the order of attention's sums. On a CPU there is none, so a sequence's
    vectors do not depend on what it is packed with. A segment is a prefix or a branch; segments
    are numbered in the order in which they were given, and the padding comes after them all.
    """

    ids: Tensor  # [tokens]
    positions: Tensor  # [tokens]
    segments: Tensor  # [tokens]
    sizes: Tensor  # [segments]
    blocks: list[Block]

    def means(self, states: Tensor) -> Tensor:
        """Each segment's mean vector: [tokens, width] to [segments, width]."""
        sums = states.new_zeros(len(self.sizes) + 1, states.shape[1])
        return sums.index_add(0, self.segments, states)[:-1] / self.sizes[:, None]


def room(lengths: list[int], device: torch.device) -> list[int]:
    """The sequences' lengths with padding. A GPU is slowed by many blocks, and not by padding."""
    longest = max(lengths)
    return lengths if device.type == "cpu" else [min(longest, 1 << n.bit_length()) for n in lengths]


def pack(sequences: Sequence[Tokens], device: torch.device) -> Packed:
    """Lay out at least one sequence for the encoder."""
    first_segment = np.cumsum([0] + [1 + len(tokens.branches) for tokens in sequences]).tolist()
    lengths = room([len(tokens) for tokens in sequences], device)
    ids: list[int] = []
    positions: list[int] = []
    segments: list[int] = []
    blocks = []
    by_length = sorted(range(len(sequences)), key=lengths.__getitem__)
    for length, group in groupby(by_length, key=lengths.__getitem__):
        members, start = list(group), len(ids)
        for member in members:
            tokens = sequences[member]
            for number, part in enumerate((tokens.prefix, *tokens.branches)):
                offset = len(tokens.prefix) if number else 0
                ids += part
                positions += range(offset, offset + len(part))
                segments += [first_segment[member] + number] * len(part)
            if padding := [0] * (length - len(tokens)):
                ids += padding
                positions += padding
                segments += [first_segment[-1]] * len(padding)
        mask = None
        if any(len(sequences[member].prefix) < length for member in members):
            owner = upload(torch.tensor(segments[start:]), device).view(len(members), 1, 1, length)
            prefix, real = owner == owner[..., :1], owner != first_segment[-1]
            mask = prefix | (prefix.mT & real) | (owner == owner.mT)
        blocks.append(Block(len(members), length, mask))
    columns = upload(torch.from_numpy(np.array([ids, positions, segments], np.int64)), device)
    sizes = np.bincount(segments, minlength=first_segment[-1])[: first_segment[-1]]
    return Packed(columns[0], columns[1], columns[2], upload(torch.tensor(sizes), device), blocks)

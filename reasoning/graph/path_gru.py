"""A GRU over paths."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence


class PathGRU(nn.Module):
    """Reads a path both ways, or only forward, and joins the final states.

    A step of the GRU is a concept with the relation that leads to it. If `interleaved`, each has
    a step of its own: `[concept, relation, concept, …]`.

    Paths come in groups of one length, so none is padded. In a group, `concepts` is
    [length + 1, paths, inputs] and `relations` is [length, paths, inputs]. The result is
    [paths, directions × hidden].
    """

    def __init__(
        self, inputs: int, hidden: int, bidirectional: bool = True, interleaved: bool = False
    ) -> None:
        super().__init__()
        self.interleaved = interleaved
        self.gru = nn.GRU(inputs * (1 if interleaved else 2), hidden, bidirectional=bidirectional)

    def forward(self, concepts: Tensor, relations: Tensor) -> Tensor:
        pairs = [torch.cat([torch.zeros_like(concepts[:1]), relations]), concepts]
        steps = torch.stack(pairs, 1).flatten(0, 1)[1:] if self.interleaved else torch.cat(pairs, 2)
        return self.read(steps)

    def read(self, steps: Tensor | PackedSequence) -> Tensor:
        """The same for steps that are already laid out. If packed, paths may differ in length."""
        _, finals = self.gru(steps)
        return torch.cat(finals.unbind(), dim=1)

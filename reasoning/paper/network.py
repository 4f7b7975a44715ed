"""RaB-PR's network: graph convolution, a GRU over paths, attention, and `MLP([g; s])`."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reasoning.devices import matrix_dtype
from reasoning.geometric import GCNConv, softmax
from reasoning.graph.compgcn import CompGCN
from reasoning.graph.path_gru import PathGRU
from reasoning.paper.batching import Batch
from reasoning.paper.configuration import Configuration
from reasoning.paper.embeddings import SPARE_ROWS, WIDTH, Table
from reasoning.paper.rgcn import RGCN

WIDTHS = (WIDTH, 100, 50)  # of TransE, and after each convolution
GRU_WIDTH = 256
MLP_WIDTH = 256
RGCN_BASES = 8
DROPOUT = 0.1


class Convolutions(nn.Module):
    """From TransE's vectors to `h`, [concepts, 50], and `z`, [2 × facts, 50].

    GCN and R-GCN update only concepts, so with them relations pass through one linear map.
    """

    def __init__(self, configuration: Configuration, relations: Table) -> None:
        super().__init__()
        self.kind, bases = configuration.convolution, configuration.bases
        start = torch.from_numpy(relations.vectors).float()
        start = torch.stack([start, -start])  # To TransE, an inverse is the opposite translation.
        self.basis = None
        if bases and self.kind == "compgcn":  # the best start that so few vectors allow
            known = start[0, :-SPARE_ROWS]
            axes = torch.linalg.eigh(known.T @ known).eigenvectors[:, -bases:]
            self.basis, start = nn.Parameter(axes.T.contiguous()), start @ axes
        self.relations = nn.Parameter(start)
        self.layers = nn.ModuleList()
        for inputs, outputs in pairwise(WIDTHS):
            if self.kind == "compgcn":
                self.layers.append(CompGCN(inputs, outputs, configuration.composition))
            elif self.kind == "rgcn":
                self.layers.append(RGCN(inputs, outputs, 2 * start.shape[1], bases or RGCN_BASES))
            else:
                self.layers.append(GCNConv(inputs, outputs))
        if self.kind != "compgcn":
            self.narrow = nn.Linear(WIDTH, WIDTHS[-1], bias=False)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        h, z = batch.concepts, self.relations.index_select(1, batch.relations)
        if self.kind == "compgcn":
            z = z if self.basis is None else z @ self.basis
            for layer in self.layers:
                h, z = layer(h, z, batch.ends)
                h = torch.tanh(h)
            return h, z.flatten(0, 1)
        edges = torch.cat([batch.ends, batch.ends.flip(1)]).T
        types = torch.cat([batch.relations, batch.relations + self.relations.shape[1]])
        for layer in self.layers:
            h = torch.tanh(layer(h, edges, types) if self.kind == "rgcn" else layer(h, edges))
        return h, self.narrow(z).flatten(0, 1)


class Network(nn.Module):
    """Scores each choice by itself. `s` is [choices, text width], through all of a batch's.

    α = softmax(s W₁ P) over the paths of one pair (i, j)
    g = Σ_(i,j) [Σ α P; c_i; c_j]  =  Σ over paths of α [P; c_i; c_j]
    score = w · relu(W_g g + W_s s + b)
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, configuration: Configuration, relations: Table, text_width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(text_width))
        self.register_buffer("spread", torch.ones(text_width))
        # Made first, so that ablations with one seed start from the same text weights.
        self.w_s = nn.Linear(text_width, MLP_WIDTH)
        self.w = nn.Linear(MLP_WIDTH, 1, bias=False)
        self.convolutions = Convolutions(configuration, relations)
        self.gru = PathGRU(WIDTHS[-1], GRU_WIDTH, configuration.bidirectional, interleaved=True)
        path_width = GRU_WIDTH * (1 + configuration.bidirectional)
        self.w_g = nn.Linear(path_width + 2 * WIDTHS[-1], MLP_WIDTH, bias=False)
        self.w_1 = nn.Linear(text_width, path_width, False) if configuration.attention else None
        self.dropout = nn.Dropout(DROPOUT)

    def standardize(self, s: Tensor) -> None:
        """Take these vectors as typical. An encoder's differ little, around a large mean."""
        spread, centre = torch.std_mean(s, dim=0, correction=0)
        self.centre.copy_(centre)
        self.spread.copy_(spread.clamp(min=1e-4))

    def forward(self, s: Tensor, batch: Batch | None = None) -> Tensor:
        """`MLP([g; s])`, as [choices]. Without a batch, `g` is zero: that is the text score."""
        s = self.dropout((s - self.centre) / self.spread)
        # Training takes the quicker bfloat16. Answers must not depend on a batch's rounding.
        quick = self.training and matrix_dtype(s.device) == torch.bfloat16
        graph = self.convolutions(batch) if batch and batch.by_length else None
        with torch.autocast(s.device.type, torch.bfloat16, enabled=quick):
            hidden = self.w_s(s).float()
            if batch and graph:
                terms = self._terms(s, batch, *graph)
                g = terms.new_zeros(len(s), terms.shape[1]).index_add(0, batch.choices, terms)
                hidden = hidden + self.w_g(self.dropout(g))
        scores: Tensor = self.w(hidden.relu())[:, 0]
        return scores

    def contributions(self, s: Tensor, batch: Batch) -> Tensor:
        """Each path's share of `MLP([g; s]) − MLP([0; s])`, as [paths] in the examples' order.

        The shares are integrated gradients (Sundararajan et al. 2017) along the line from no
        paths to all of them. For one hidden layer these have a closed form, and add up exactly:
        a path gets its push on each unit, times that unit's mean slope along the line.
        """
        if not batch.by_length:
            return s.new_zeros(0)
        s = (s - self.centre) / self.spread
        pushes = self.w_g(self._terms(s, batch, *self.convolutions(batch)))
        start = self.w_s(s)
        end = start.index_add(0, batch.choices, pushes)
        crosses = (start > 0) != (end > 0)
        slopes = torch.where(crosses, (end.relu() - start.relu()) / (end - start), start > 0)
        shares: Tensor = self.w(slopes[batch.choices] * pushes)[:, 0]
        return shares[batch.paths.argsort()]

    def _terms(self, s: Tensor, batch: Batch, h: Tensor, z: Tensor) -> Tensor:
        """Each path's term of `g`."""
        walks = [(F.embedding(c, h), F.embedding(steps, z)) for c, steps in batch.by_length]
        paths = torch.cat([self.gru(*walk) for walk in walks]).float()
        ends = torch.cat([torch.cat([c[0], c[-1]], 1) for c, _ in walks])
        logits = paths.new_zeros(len(paths))
        if self.w_1:
            queries = self.w_1(s).float().index_select(0, batch.choices)
            logits = (queries * paths).sum(1) / paths.shape[1] ** 0.5
        weights: Tensor = softmax(logits, batch.pairs, num_nodes=len(paths))
        return weights[:, None] * torch.cat([paths, ends], 1)

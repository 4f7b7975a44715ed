"""R-GCN (Schlichtkrull et al. 2018), for the ablation."""

import torch
from torch import Tensor, nn


class RGCN(nn.Module):
    """One layer, before its activation. Each relation's matrix is a mixture of a few bases.

        h'_v = W_self h_v + Σ_r mean over u arriving at v by r of (Σ_b a_rb V_b) h_u

    `h` is [concepts, inputs], `edges` is [2, edges], and `types` is [edges]. PyTorch Geometric's
    `RGCNConv` computes the same, but by one pass over all concepts for every relation.
    """

    def __init__(self, inputs: int, outputs: int, types: int, bases: int) -> None:
        super().__init__()
        self.w_self = nn.Linear(inputs, outputs)
        self.bases = nn.Linear(inputs, bases * outputs, bias=False)
        self.mixtures = nn.Parameter(torch.randn(types, bases) / bases**0.5)

    def forward(self, h: Tensor, edges: Tensor, types: Tensor) -> Tensor:
        sources, targets = edges
        bundles = targets * len(self.mixtures) + types
        _, bundle, sizes = bundles.unique(return_inverse=True, return_counts=True)
        weights = self.mixtures.index_select(0, types) / sizes[bundle, None]
        offers = self.bases(h).index_select(0, sources).unflatten(1, (weights.shape[1], -1))
        new: Tensor = self.w_self(h).index_add(0, targets, (weights[..., None] * offers).sum(1))
        return new

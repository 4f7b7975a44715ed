"""CompGCN (Vashishth et al. 2020): a graph convolution that updates concepts and relations."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor, nn

Composition = Literal["product", "subtraction", "correlation"]


def correlate(a: Tensor, b: Tensor) -> Tensor:
    """Circular correlation, `c_k = Σ_i a_i b_(i+k) / √n`. The root keeps the product's scale."""
    spectrum = torch.fft.rfft(a).conj() * torch.fft.rfft(b)
    correlation: Tensor = torch.fft.irfft(spectrum, a.shape[-1]) / a.shape[-1] ** 0.5
    return correlation


COMPOSITIONS: dict[Composition, Callable[[Tensor, Tensor], Tensor]] = {
    "product": torch.mul,
    "subtraction": torch.sub,
    "correlation": correlate,
}


class CompGCN(nn.Module):
    """One layer, before its activation. Every fact gains an inverse, every concept a self-loop.

        h'_v = W_self φ(h_v, z_loop) + mean over (u, r) arriving at v of W_dir(r) φ(h_u, z_r)
        z'_r = W_rel z_r

    `h` is [concepts, inputs], and `ends` is [facts, 2], head first. `z` is [2, facts, inputs]:
    each fact's relation from head to tail, then its inverse. It has a row a fact, not a row a
    relation, so that it can carry the fact's weight and kind of source.

    It is not a PyTorch Geometric layer, because importing that takes seconds of every `ask`.
    """

    def __init__(self, inputs: int, outputs: int, composition: Composition = "product") -> None:
        super().__init__()
        self.compose = COMPOSITIONS[composition]
        # The loop starts as what leaves a concept unchanged, or with correlation, mirrors it.
        loop = torch.full((inputs,), float(composition == "product"))
        loop[0] += inputs**0.5 * (composition == "correlation")
        self.loop = nn.Parameter(loop)
        self.w_self = nn.Linear(inputs, outputs, bias=False)
        self.w_original = nn.Linear(inputs, outputs, bias=False)
        self.w_inverse = nn.Linear(inputs, outputs, bias=False)
        self.w_relation = nn.Linear(inputs, outputs, bias=False)

    def forward(self, h: Tensor, z: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
        sources, targets = torch.cat([ends, ends.flip(1)]).T
        original, inverse = self.compose(h.index_select(0, sources).view_as(z), z)
        messages = torch.cat([self.w_original(original), self.w_inverse(inverse)])
        own = self.w_self(self.compose(h, self.loop))
        counts = own.new_zeros(len(h)).index_add(0, targets, own.new_ones(len(targets)))
        sums = torch.zeros_like(own).index_add(0, targets, messages)
        return own + sums / counts.clamp(min=1)[:, None], self.w_relation(z)

"""Products with the encoder's frozen matrices, which is where nearly all of its time goes."""

from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

TYPICAL_ROWS = 64  # A hint for the layout. Any number of rows can use it.


class Frozen:
    """`x Wᵀ + b`, with no gradient of its own.

    On a CPU with oneDNN, `W` is kept in the layout that its kernels read, where `F.linear` would
    rearrange it in every call. In float32 on AMD, they are also twice as fast as MKL's.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self.shape, self.dtype, self.device = weight.shape, weight.dtype, weight.device
        if weight.is_cpu and torch.backends.mkldnn.is_available():
            weight = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), TYPICAL_ROWS)
        self._weight, self.bias = weight, bias

    def dense(self) -> Tensor:
        return self._weight.to_dense()

    def __call__(self, x: Tensor) -> Tensor:
        if not self._weight.is_mkldnn:
            return F.linear(x, self._weight, self.bias)
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self._weight, self.bias, "none", [], "")
        return y

    @cached_property
    def transposed(self) -> "Frozen":
        """For gradients. With oneDNN it is a second copy of `W`."""
        return Frozen(self.dense().T)


def usual_rows(rows: int) -> int:
    """A row count with a little filler added, so that few different ones occur.

    oneDNN compiles and keeps kernels for each, which costs an encoder 2 ms and 2.5 MB.
    """
    step = 1 if rows <= 64 else max(16, 1 << (rows.bit_length() - 6))
    return rows + -rows % step


def project(x: Tensor, frozen: Frozen, down: Tensor | None, up: Tensor | None) -> Tensor:
    """`frozen(x) + x downᵀ upᵀ`, in the frozen matrix's precision. `x` is [rows, inputs]."""
    x = x.to(frozen.dtype)
    if down is not None and up is not None:
        down, up = down.to(x.dtype), up.to(x.dtype)
    elif not x.requires_grad:
        return frozen(x)
    y: Tensor = _Projecting.apply(x, frozen, down, up)  # type: ignore[no-untyped-call]
    return y


class _Projecting(torch.autograd.Function):
    """The adapter's terms are added in place, both ways."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, frozen: Frozen, down: Tensor | None, up: Tensor) -> Tensor:
        ctx.frozen = frozen
        if down is None:
            return frozen(x)
        low = F.linear(x, down)
        ctx.save_for_backward(x, low, down, up)
        return frozen(x).addmm_(low, up.T)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        [of_y] = gradients
        of_x = ctx.frozen.transposed(of_y) if ctx.needs_input_grad[0] else None
        if not (saved := ctx.saved_tensors):
            return of_x, None, None, None
        x, low, down, up = saved
        of_low = of_y @ up
        if of_x is not None:
            of_x.addmm_(of_low, down)
        return of_x, None, of_low.T @ x, (low.T @ of_y).T

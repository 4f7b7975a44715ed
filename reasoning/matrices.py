"""Products with the encoder's frozen matrices, which is where nearly all of its time goes."""

import threading
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

TYPICAL_ROWS = 64  # A hint for the layout. Any number of rows can use it.


class Frozen:
    """`x Wᵀ + b`, with no gradient of its own.

    On a CPU with oneDNN, the first product moves `W` into the layout that its kernels read, which
    `F.linear` would do again in every call. They are also twice as fast as MKL's on AMD in float32.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self._weight, self.bias = weight, bias
        self.shape, self.dtype, self.device = weight.shape, weight.dtype, weight.device
        self._blocked = weight.is_cpu and torch.backends.mkldnn.is_available()
        self._transposed: Frozen | None = None
        self._lock = threading.Lock()

    def dense(self) -> Tensor:
        return self._weight.to_dense()

    def __call__(self, x: Tensor) -> Tensor:
        if not self._blocked:
            return F.linear(x, self._weight, self.bias)
        with self._lock:
            if not self._weight.is_mkldnn:
                self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, TYPICAL_ROWS)
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self._weight, self.bias, "none", [], "")
        return y

    def backward(self, gradient: Tensor) -> Tensor:
        """`gradient W`. With oneDNN this keeps a second copy of `W`, in the other layout."""
        if self._transposed is None:
            weight = self.dense().T
            self._transposed = Frozen(weight.contiguous() if self._blocked else weight)
        return self._transposed(gradient)


def project(x: Tensor, frozen: Frozen, down: Tensor | None, up: Tensor | None) -> Tensor:
    """`frozen(x) + x downᵀ upᵀ`, in the frozen matrix's precision. `x` is [rows, inputs]."""
    x = x.to(frozen.dtype)
    if down is not None and up is not None:
        down, up = down.to(x.dtype), up.to(x.dtype)
    elif not x.requires_grad:
        return frozen(x)
    y: Tensor = _Projecting.apply(x, frozen, down, up)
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
        of_x = ctx.frozen.backward(of_y) if ctx.needs_input_grad[0] else None
        if not (saved := ctx.saved_tensors):
            return of_x, None, None, None
        x, low, down, up = saved
        of_low = of_y @ up
        if of_x is not None:
            of_x.addmm_(of_low, down)
        return of_x, None, of_low.T @ x, (low.T @ of_y).T

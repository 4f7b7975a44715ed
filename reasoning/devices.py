"""Choosing where, and in which precision, the encoders run."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from kgstore.errors import InputError


def choose_device(name: str = "auto") -> torch.device:
    """The device called `name`; `auto` is a CUDA GPU if there is one, and else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, number = name.partition(":")
    if name == "cpu":
        return torch.device(name)
    if kind != "cuda" or not (number == "" or number.isdecimal()):
        raise InputError(f"Unknown device {name!r}. Use auto, cpu, cuda or cuda:N.")
    if int(number or 0) >= torch.cuda.device_count():
        raise InputError(f"PyTorch finds no device {name!r} here. Use --device cpu.")
    return torch.device(name)


def matrix_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively, and else float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def upload(tensor: Tensor, device: torch.device) -> Tensor:
    """A CPU tensor on `device`. From pinned memory, the host does not wait for the GPU's queue."""
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


@contextmanager
def one_thread() -> Iterator[None]:
    """For loading a model that another thread will run.

    Each thread that computes gets a team of OpenMP workers. Once there are more workers than
    cores, all of them sleep between operations, which slows a lone question by a quarter.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)

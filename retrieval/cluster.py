"""A Ray cluster as the workers of `extract` and `retrieve`."""

import logging
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

from kgstore.errors import InputError, WhypathError
from retrieval.garbage import collect_garbage_rarely
from retrieval.workers import CLUSTER, Workers

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

CONNECT_SECONDS = 10


@contextmanager
def ray_cluster(address: str) -> Iterator[None]:
    """Inside this block, bulk jobs run on the cluster at `HOST:PORT`, or `auto` for this node's.

    Each node needs the same whypath installed. No cluster is ever started here.
    """
    host, _, port = address.rpartition(":")
    if address != "auto" and not (host and port.isdecimal() and int(port) < 1 << 16):
        raise InputError(f"{address!r} is not a Ray address. Give HOST:PORT, or auto.")
    try:
        import ray
    except ModuleNotFoundError:
        raise InputError("Running on a cluster needs Ray. Run: pip install ray") from None
    try:
        if host:  # Ray itself would keep trying for many minutes.
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        # Ray would print the workers' output among the results.
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"Cannot join the Ray cluster at {address}: {error}\n"
            "Check the address, or start one with: ray start --head"
        ) from error
    token = CLUSTER.set(
        Workers(_RayExecutor(ray.remote(_call)), int(ray.cluster_resources().get("CPU", 1)))
    )
    try:
        yield
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), WhypathError):
            raise type(cause)(f"On a node of the cluster: {cause}") from error
        raise WhypathError(
            f"The Ray cluster failed: {error}\nCheck that its nodes are up and have this whypath "
            "installed, and run the command again."
        ) from error
    finally:
        CLUSTER.reset(token)
        ray.shutdown()


class _RayExecutor(Executor):
    def __init__(self, task: Any) -> None:
        self._task = task

    def submit(
        self, fn: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Result]:
        future: Future[Result] = self._task.remote(fn, *args, **kwargs).future()
        return future


def _call(work: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    collect_garbage_rarely()
    return work(*args, **kwargs)

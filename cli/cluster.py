"""The option that sends a command's work to a Ray cluster."""

from contextlib import AbstractContextManager, nullcontext

import click

ray_option = click.option(
    "--ray", metavar="ADDRESS", help="Work on this Ray cluster: HOST:PORT, or auto."
)


def cluster_at(address: str | None) -> AbstractContextManager[None]:
    if address is None:
        return nullcontext()
    from retrieval.cluster import ray_cluster

    return ray_cluster(address)

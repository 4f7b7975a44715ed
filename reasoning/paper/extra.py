"""Importing what only the `paper` extra installs."""

from collections.abc import Iterator
from contextlib import contextmanager

from kgstore.errors import ModelError


@contextmanager
def needing_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = "In whypath's folder, run: pip install '.[paper]'"
        raise ModelError(f"This needs {error.name}, which is not installed. {remedy}") from error

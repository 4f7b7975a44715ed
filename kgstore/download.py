"""Fetching a source that is given as an address, or on standard input."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from kgstore.errors import InputError, called
from kgstore.progress import log

PIPED = "-"


def is_address(origin: str) -> bool:
    return origin.lower().startswith(("http://", "https://"))


def shown(origin: str) -> str:
    """An origin fit to be stored and printed: a full path, or an address without its secrets."""
    if origin == PIPED:
        return origin
    if "://" in origin:
        scheme, host, path = re.split(r"://([^/?#]*)", origin, maxsplit=1)
        place = f"{scheme.lower()}://{host.rpartition('@')[2]}{re.split('[?#]', path)[0]}"
    else:
        place = os.path.realpath(origin)
    return os.fsencode(place).decode(errors="backslashreplace")  # A name may be any bytes.


@contextmanager
def copied(stream: BinaryIO, name: str) -> Iterator[Path]:
    """A stream as a file that can be read twice. Errors call it `name`."""
    with TemporaryDirectory(prefix="whypath-") as folder:
        copy = Path(folder, Path(name).name)
        with copy.open("wb") as file:
            shutil.copyfileobj(stream, file)
        with called(copy, name):
            yield copy


@contextmanager
def local_file(origin: str) -> Iterator[Path]:
    """The file at `origin`. A download, or a copy of standard input, is deleted afterwards."""
    if origin == PIPED:
        with copied(sys.stdin.buffer, "standard input") as path:
            yield path
        return
    if not origin:  # As an unset shell variable gives it. `Path` would take it for this folder.
        raise InputError("A path is empty. Name the file.")
    if not is_address(origin):
        yield Path(origin)
        return
    import pooch
    import requests

    address = shown(origin)
    with TemporaryDirectory(prefix="whypath-") as folder:
        path = Path(folder, "download" if address.endswith(("/", ".")) else Path(address).name)
        log.info("Downloading %s.", address)
        try:
            pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=1 << 20)(
                origin, str(path), None
            )
        except requests.RequestException as error:
            response = error.response
            cause = type(error).__name__ if response is None else f"HTTP {response.status_code}"
            raise InputError(
                f"Could not download {address} ({cause}). Check the address and your "
                "connection, or fetch the file another way and give its path."
            ) from error
        with called(path, address):
            yield path

"""Reading files out of tar and zip archives. A member's name never becomes a path."""

import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from kgstore.errors import InputError
from kgstore.files import reading, suffix_of

MAX_UNPACKED_BYTES = 2 << 30


def is_archive(path: Path) -> bool:
    return suffix_of(path) in (".zip", ".tar", ".tgz")


def unpacked(path: Path, choose: Callable[[list[str]], list[str]]) -> Iterator[tuple[Path, str]]:
    """A temporary copy of each member that `choose` picks by name, one at a time, with its name."""
    with ExitStack() as stack:
        copy = Path(stack.enter_context(TemporaryDirectory(prefix="whypath-")), "member")
        with reading(path):
            sizes, open_member = _members(path, stack)
        # macOS adds a hidden twin of each file.
        names = choose(sorted(n for n in sizes if not PurePosixPath(n).name.startswith(".")))
        if sum(sizes[name] for name in names) > MAX_UNPACKED_BYTES:
            raise _too_large(path)
        for name in names:
            with reading(path), open_member(name) as member, copy.open("wb") as file:
                shutil.copyfileobj(member, file)
            yield copy, name


def _members(path: Path, stack: ExitStack) -> tuple[dict[str, int], Callable[[str], IO[bytes]]]:
    if path.suffix.lower() == ".zip":
        zipped = stack.enter_context(zipfile.ZipFile(path))
        return {m.filename: m.file_size for m in zipped.infolist() if not m.is_dir()}, zipped.open
    archive, files = stack.enter_context(tarfile.open(path)), {}  # noqa: SIM115
    for member in archive:
        if member.offset_data + member.size > MAX_UNPACKED_BYTES:  # Listing it unpacks it.
            raise _too_large(path)
        if member.isfile():
            files[member.name] = member

    def open_member(name: str) -> IO[bytes]:
        stream = archive.extractfile(files[name])
        assert stream is not None  # It is a regular file.
        return stream

    return {name: member.size for name, member in files.items()}, open_member


def _too_large(path: Path) -> InputError:
    limit = f"an archive may unpack to at most {MAX_UNPACKED_BYTES >> 30} GB."
    return InputError.at(path, None, f"{limit} Unpack it yourself, and give its files.")

"""The errors that whypath reports to its users. Each message names a cause and a remedy."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class WhypathError(Exception):
    """The root of every expected failure."""


class InputError(WhypathError):
    """A file, question or option cannot be used as given."""

    @classmethod
    def at(cls, path: Path | str, line: int | None, cause: str) -> "InputError":
        """An error that names the file and, if known, the line."""
        return cls(f"{path}: {cause}" if line is None else f"{path}, line {line}: {cause}")


class StoreError(WhypathError):
    """Stored knowledge cannot be read or written."""


class ModelError(WhypathError):
    """Weights or an encoder are missing, damaged or mismatched."""


@contextmanager
def called(copy: Path, name: str) -> Iterator[Path]:
    """A temporary file, which errors call by the name that the user knows."""
    try:
        yield copy
    except InputError as error:
        raise InputError(str(error).replace(str(copy), name)) from error


def remedy_for(error: OSError) -> str:
    """What to do about a file that cannot be read or written."""
    if error.errno in NO_ROOM:
        return "Free some space, there or in the temporary folder (TMPDIR), and run it again."
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return "Check its permissions, or use another place."
    return "Check the path."

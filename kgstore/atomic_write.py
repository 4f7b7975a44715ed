"""Writing a file so that a reader, or a crash, sees all of it or none of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

PARTIAL = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{path.name}.{uuid4().hex[:8]}{PARTIAL}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
        if os.name == "posix":  # Else a power cut could keep a later rename and lose this one.
            folder = os.open(path.parent, os.O_RDONLY)
            with suppress(OSError):  # Some network file systems do not offer it.
                os.fsync(folder)
            os.close(folder)
    finally:
        scratch.unlink(missing_ok=True)

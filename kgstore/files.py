"""Opening users' files, plain or compressed, so that every failure names the file and line."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO

import polars as pl
from xopen import xopen

from kgstore.errors import NO_ROOM, InputError, remedy_for
from kgstore.progress import progress

BLOCK_BYTES = 4 << 20  # for a table
LINES_BYTES = 64 << 10  # for lines one by one. The allocator would keep what larger blocks took.
MAX_LINE_BYTES = 16 << 20
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
PARQUET = (".parquet", ".pq")
NOT_TEXT = frozenset(
    ".pdf .doc .docx .odt .rtf .epub .xls .xlsx .ods .ppt .pptx .zip .tar .tgz .7z".split()
)
NOT_UTF8 = "this is not UTF-8 text. Save it as UTF-8, or give --encoding, such as cp1252 or utf-16."

_encoding: ContextVar[str | None] = ContextVar("encoding", default=None)


@contextmanager
def decoding(encoding: str) -> Iterator[None]:
    """Read text files in this encoding, in place of UTF-8, until the block ends."""
    token = _encoding.set(encoding)
    try:
        yield
    finally:
        _encoding.reset(token)


def plain_name(path: Path) -> Path:
    """The path without its compression suffix."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


def suffix_of(path: Path) -> str:
    """The suffix that says what a file holds, compressed or not."""
    return plain_name(path).suffix.lower()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the ways in which reading a file fails into an `InputError`."""
    try:
        yield
    except FileNotFoundError:
        raise InputError.at(path, None, "no such file. Check the path.") from None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The decompressors' and archives' errors share no root.
        if isinstance(error, OSError) and error.errno in NO_ROOM:  # The file is not at fault.
            raise
        if isinstance(error, OSError) and error.strerror:
            cause = f"{error.strerror.lower()}. {remedy_for(error)}"
            raise InputError.at(path, None, cause) from error
        detail = str(error).partition("\n")[0].rstrip(":")
        cause = f"the file is cut short or damaged ({detail}). Download or copy it again."
        raise InputError.at(path, None, cause) from error


def text_blocks(path: Path, size: int) -> Iterator[tuple[int, bytes]]:
    """Stream UTF-8 blocks of whole lines, each with the number of its first, showing progress."""
    if (suffix := suffix_of(path)) in NOT_TEXT or suffix in PARQUET:
        cause = f"cannot read {suffix} files here. Unpack it, or save it as CSV or plain text."
        raise InputError.at(path, None, cause)
    line = 1
    with (
        reading(path),
        path.open("rb") as raw,
        xopen(raw, "rb", threads=0) as stream,
        progress(path.name, path.stat().st_size, "B") as bar,
    ):
        for block, rest in _pieces(path, stream, size):
            if len(rest) > MAX_LINE_BYTES:
                limit = f"a line may have at most {MAX_LINE_BYTES >> 20} MB."
                cause = f"{limit} Give each record or paragraph a line of its own."
                raise InputError.at(path, line + block.count(b"\n"), cause)
            block += rest
            yield line, block.removeprefix(b"\xef\xbb\xbf") if line == 1 else block
            line += block.count(b"\n")
            if raw.seekable():
                bar.update(raw.tell() - bar.n)


def _pieces(path: Path, stream: IO[bytes], size: int) -> Iterator[tuple[bytes, bytes]]:
    """Blocks, each with the rest of its last line."""
    if (encoding := _encoding.get()) is None:
        while block := stream.read(size):
            yield block, stream.readline(MAX_LINE_BYTES + 1)
        return
    decoded = io.TextIOWrapper(stream, encoding, newline="")
    try:
        while text := decoded.read(size):
            yield text.encode(), decoded.readline(MAX_LINE_BYTES + 1).encode()
    except UnicodeError:
        cause = f"this is not {encoding} text. Give the --encoding that it was saved in."
        raise InputError.at(path, None, cause) from None


def text_lines(path: Path) -> Iterator[str]:
    """Stream a UTF-8 file's lines, with their line ends."""
    for line, block in text_blocks(path, LINES_BYTES):
        yield from io.StringIO(_decode(path, line, block), newline="")


def line_tables(path: Path) -> Iterator[pl.DataFrame]:
    """Stream a large UTF-8 file as tables of `line` (the number) and `text`."""
    for line, block in text_blocks(path, BLOCK_BYTES):
        try:
            yield pl.read_lines(block, name="text", row_index_name="line", row_index_offset=line)
        except pl.exceptions.ComputeError:
            _decode(path, line, block)
            raise


def joined(path: Path, line: int, lines: Iterable[str], limit: int, what: str) -> str:
    """Lines that must be parsed together, which start on `line`."""
    kept = io.StringIO()
    for text in lines:
        kept.write(text)
        if kept.tell() > limit:
            raise too_long(path, line, limit, what)
    return kept.getvalue()


def too_long(path: Path, line: int, limit: int, what: str) -> InputError:
    return InputError.at(path, line, f"{what} may have at most {limit >> 20} MB. Split it.")


@contextmanager
def parquet_table(path: Path) -> Iterator[pl.DataFrame]:
    """A user's Parquet file. Failing to read it, or to convert its columns, is the file's fault."""
    with reading(path), xopen(path, "rb", threads=0) as file:
        content = file.read()
    try:
        yield pl.read_parquet(content)
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = f"not a Parquet table of text and numbers ({error}). Write it again."
        raise InputError.at(path, None, cause) from error


def _decode(path: Path, line: int, block: bytes) -> str:
    try:
        text = block.decode()
        if (start := block.find(b"\0")) < 0:  # UTF-16 with no mark is valid UTF-8, full of these.
            return text
    except UnicodeDecodeError as error:
        start = error.start
    raise InputError.at(path, line + block.count(b"\n", 0, start), NOT_UTF8)

"""Fetching the benchmarks' questions from their publishers, checked against known checksums."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import orjson

from kgstore.archives import is_archive, unpacked
from kgstore.atomic_write import replacing
from kgstore.download import is_address, local_file, shown
from kgstore.errors import InputError
from kgstore.files import reading

Files = dict[str, bytes]

MAX_BYTES = 64 << 20  # The largest published file has 4 MB.


@dataclass(frozen=True)
class Published:
    address: str  # of the file, or of an archive that holds it
    sha256: str | None  # None is for a file that is taken only from an archive of checked ones


@dataclass(frozen=True)
class QuestionSet:
    credit: str
    files: dict[str, Published]
    derive: Callable[[Files], Files] | None = None


def in_house_split(files: Files) -> Files:
    """The training questions that Lin et al. list, and the rest, each in the published order."""
    listed = set(files["inhouse_split_qids.txt"].decode().split())
    parts: dict[str, list[bytes]] = {"ihtrain.jsonl": [], "ihtest.jsonl": []}
    for line in files["train_rand_split.jsonl"].splitlines(keepends=True):
        parts["ihtrain.jsonl" if orjson.loads(line)["id"] in listed else "ihtest.jsonl"].append(
            line
        )
    return {name: b"".join(lines) for name, lines in parts.items()}


_CSQA = "https://s3.amazonaws.com/commensenseqa"  # So the publisher spells it.
_QAGNN = (
    "https://raw.githubusercontent.com/michiyasunaga/qagnn/29ca23652011cb5d8af627e009b8f48e82d0400e"
)
_OBQA = "https://s3-us-west-2.amazonaws.com/ai2-website/data/OpenBookQA-V1-Sep2018.zip"

QUESTION_SETS = {
    "commonsenseqa": QuestionSet(
        "CommonsenseQA is by Talmor et al. (MIT licence), and its in-house split by Lin et al.",
        {
            "train_rand_split.jsonl": Published(
                f"{_CSQA}/train_rand_split.jsonl",
                "58ffa3c8472410e24b8c43f423d89c8a003d8284698a6ed7874355dedd09a2fb",
            ),
            "dev_rand_split.jsonl": Published(
                f"{_CSQA}/dev_rand_split.jsonl",
                "3210497fdaae614ac085d9eb873dd7f4d49b6f965a93adadc803e1229fd8a02a",
            ),
            "test_rand_split_no_answers.jsonl": Published(
                f"{_CSQA}/test_rand_split_no_answers.jsonl",
                "b426896d71a9cd064cf01cfaf6e920817c51701ef66028883ac1af2e73ad5f29",
            ),
            "inhouse_split_qids.txt": Published(
                f"{_QAGNN}/data/csqa/inhouse_split_qids.txt",
                "bc24a08c60927c72510e2f046929178b6baf9f9b26b3ac103b63bcff8f4d1d6b",
            ),
        },
        in_house_split,
    ),
    "openbookqa": QuestionSet(
        "OpenBookQA is by Mihaylov et al., of the Allen Institute for AI.",
        {
            "train.jsonl": Published(
                _OBQA, "388ce25926fa33b573ba6556d7245a6185f612dedf919871b6acb9340c8497a5"
            ),
            "dev.jsonl": Published(
                _OBQA, "a08f720be757a0f0b6aaf8e1e1162c2b05a882c9c031d2559ba3d5467d023466"
            ),
            "test.jsonl": Published(_OBQA, None),
            "openbook.txt": Published(
                _OBQA, "42daf7849bd9ad1096599279e8875038fe8bf55e35c4757d67ec5a2f51ad795c"
            ),
        },
    ),
}


def download(wanted: QuestionSet, folder: Path, origins: Sequence[str] = ()) -> list[Path]:
    """Put a set's files in a folder. None is written until all have been fetched and checked.

    `origins` are files, folders or addresses to take them from. Only the rest is downloaded.
    """
    files: Files = {}
    for origin in origins:
        for copy in _copies(wanted, origin):
            files |= _checked(wanted, copy)
    for name, published in wanted.files.items():
        if name not in files:
            try:
                files |= _checked(wanted, published.address)
            except InputError as error:
                remedy = "Nothing was written. Another copy can be given with --from."
                raise InputError(f"{error} {remedy}") from error
        if name not in files:
            raise InputError(f"{published.address} does not hold {name}. Give a copy with --from.")
    files = {name: files[name] for name in wanted.files}
    return _write(files | (wanted.derive(files) if wanted.derive else {}), folder)


def _copies(wanted: QuestionSet, origin: str) -> list[str]:
    """The origin itself, or those files in a folder that are named as the publisher's are."""
    if is_address(origin) or not (origin and Path(origin).is_dir()):
        return [origin]
    names = sorted({PurePosixPath(file.address).name for file in wanted.files.values()})
    if found := [str(path) for name in names if (path := Path(origin, name)).is_file()]:
        return found
    raise InputError(f"{origin} holds none of {', '.join(names)}. Give the files themselves.")


def _checked(wanted: QuestionSet, origin: str) -> Files:
    """The wanted files at an origin. A lone file is known by its checksum, whatever its name."""

    def choose(members: list[str]) -> list[str]:
        return [member for member in members if PurePosixPath(member).name in wanted.files]

    known = {name: file.sha256 for name, file in wanted.files.items() if file.sha256}
    with local_file(origin) as path:
        if is_archive(path):
            files = {PurePosixPath(n).name: _content(copy) for copy, n in unpacked(path, choose)}
            if not (wrong := [n for n in known if _sha256(files.get(n, b"")) != known[n]]):
                return files
            cause = f"its {wrong[0]} is missing, or lacks the published checksum"
        else:
            digest = _sha256(content := _content(path))
            if files := {name: content for name in known if known[name] == digest}:
                return files
            cause = f"its SHA-256 is {digest}, which none of the published files has"
    raise InputError(f"{shown(origin)}: {cause}. It is damaged, edited or something else.")


def _write(files: Files, folder: Path) -> list[Path]:
    paths = {folder / name: content for name, content in files.items()}
    for path, content in paths.items():
        if path.exists() and _content(path) != content:
            raise InputError(f"{path} exists, and is another file. Move it, or name a new folder.")
    with ExitStack() as stack:  # Every file is on the disk before the first takes its name.
        for path, content in paths.items():
            stack.enter_context(replacing(path)).write_bytes(content)
    return list(paths)


def _content(path: Path) -> bytes:
    with reading(path), path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError.at(path, None, "it is far larger than any of the published files.")
    return content


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()

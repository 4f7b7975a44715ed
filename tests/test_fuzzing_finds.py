"""Inputs that once crashed a reader. Each now gives a result or a message."""

import io
import zipfile

import pytest
from xopen import xopen


def zipped(damage):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("dé.tsv", "pen\tObjectUse\twrite\n")
    return damage(file.getvalue())


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content.replace(b"d\xc3", b"d1", 1),
        lambda content: b"d1".join(content.rsplit(b"d\xc3", 1)),
    ],
    ids=["in the member's header", "in the directory"],
)
def test_a_damaged_name_in_a_zip(whypath, saved, damage):
    path = saved("a.zip", zipped(damage))
    assert "a.zip: the file is cut short or" in whypath("load", "atomic", path, status=1).stderr


def test_damaged_zstandard(whypath, tmp_path):
    with xopen(path := tmp_path / "a.txt.zst", "wb", threads=0) as file:
        file.write(b"Bees fly far.\n" * 5)
    path.write_bytes(path.read_bytes()[:6] + b"\xff" * 40)
    assert "cut short or damaged" in whypath("load", "text", path, status=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        "<mediawiki><page><revision><text>Bees &amp;#xD800; hum.</text></revision></page>"
        "</mediawiki>",
        f'<doc id="1">\nBees &#{"1" * 5000}; hum.\n</doc>',
    ],
    ids=["half a character", "far too large"],
)
def test_an_entity_that_is_no_character(whypath, saved, printed, text):
    whypath("load", "text", saved("wiki", text))
    assert printed("search", "hum")[0]["sentence"].startswith("Bees")

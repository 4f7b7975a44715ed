"""What every corpus reader yields."""

from collections.abc import Iterable
from typing import NamedTuple

MAX_DOCUMENT = 16 << 20  # characters of markup that is parsed whole


class Document(NamedTuple):
    title: str
    url: str | None
    paragraphs: Iterable[str]  # plain text, in which no sentence runs from one into the next

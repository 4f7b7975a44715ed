"""A multiple-choice question."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase

from kgstore.errors import InputError

MAX_CHOICES = len(ascii_uppercase)
MAX_CHARACTERS = 8000  # with the choices, since the encoder attends over them all at once
_NOT = re.compile(r"\b(?:can)?not\b|n['’]t\b", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    """Build one with `Question.of`, which checks it."""

    id: str
    text: str
    choices: tuple[str, ...]
    labels: tuple[str, ...]
    answer: int | None = None  # the right choice's position, if known
    gold_path: tuple[tuple[str, str, str], ...] = ()  # the facts that justify it, if known

    @classmethod
    def of(
        cls, text: str, choices: Sequence[str], id: str = "q1", labels: Sequence[str] = ()
    ) -> "Question":
        """A checked question, with tidy spacing and the labels A, B, C… unless others are given."""
        if isinstance(choices, str):
            raise InputError("Give the choices as a list, not as one string.")
        text, tidy_choices = _tidy(text), tuple(map(_tidy, choices))
        if not text:
            raise InputError("The question is blank. Write it out before its choices.")
        if not 2 <= len(choices) <= MAX_CHOICES:
            raise InputError(f"A question needs 2 to {MAX_CHOICES} choices, not {len(choices)}.")
        labels = tuple(labels or ascii_uppercase[: len(choices)])
        if len(set(labels)) != len(labels) or len(labels) != len(choices):
            raise InputError("Each choice needs a label of its own.")
        if "" in tidy_choices:
            label = labels[tidy_choices.index("")]
            raise InputError(f"Choice {label} is blank. Fill it in or remove it.")
        if (length := sum(map(len, (text, *tidy_choices)))) > MAX_CHARACTERS:
            raise InputError(
                f"A question with its choices may have at most {MAX_CHARACTERS:,} characters, "
                f"not {length:,}. Shorten it."
            )
        return cls(id, text, tidy_choices, labels)

    @cached_property
    def distinct_choices(self) -> tuple[str, ...]:
        """The choices as retrieval and the model see them: sorted, so that order cannot matter."""
        return tuple(sorted(set(self.choices)))

    @cached_property
    def slots(self) -> tuple[int, ...]:
        """Where each choice stands in `distinct_choices`."""
        return tuple(map(self.distinct_choices.index, self.choices))

    @property
    def negative(self) -> bool:
        """Whether the question's own words include "not", "cannot" or "n't"."""
        return _NOT.search(self.text) is not None


def _tidy(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{text[:40]!a} is not valid Unicode text. Write it in UTF-8.") from None
    return " ".join(unicodedata.normalize("NFC", text).split())

"""Splitting English into words, and reducing them to lemmas, with no model."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import simplemma
import Stemmer

_IDEOGRAPH = "\u3040-\u30ff\u3400-\u9fff"  # Written without spaces, so each is a word.
_LETTER = rf"(?:[^\W_{_IDEOGRAPH}]|[\u0300-\u036f])"
# "C++" and "C#" keep their signs, and "n't" and "'s" are words of their own.
_WORD = re.compile(
    rf"(?<=\w)(?:n['’]t|['’]s)\b|{_LETTER}+?(?=n['’]t\b)|{_LETTER}+(?:[+#]+(?!\w))?|[^\s_]",
    re.IGNORECASE,
)
_PLURAL = re.compile(r"(?<=\w{3})(?:ies|(?:(?<=[xz])|(?<=[cs]h)|(?<=ss))es|(?<![sui])s)$")
_ACCENT = re.compile("[\u0300-\u036f]")

DETERMINERS = frozenset("a an the his her their your my its our some".split())
NEGATIONS = frozenset("not n't no never cannot without except neither nor".split())
STOP_WORDS = DETERMINERS | frozenset(
    """about after again all also am and another any are as at be because been before being both
    but by ca can could did do does doing during each either else for from had has have having he
    here him himself herself how i if in into is it itself just likely may me might more most much
    must of off on onto or other out over own she should so such than that them themselves then
    there these they this those through to too until up us very was we were what when where
    whether which while who whom whose why will with wo would you yourself""".split()
)


class Word(NamedTuple):
    text: str  # in lower case and without accents
    start: int  # its place in the characters of the original
    stop: int


def split_words(text: str) -> list[Word]:
    """The words of `text`. Each punctuation mark is one too."""
    return [Word(_plain(match[0]), *match.span()) for match in _WORD.finditer(text)]


def name_words(name: str) -> list[str]:
    """The words by which a name is recognised: all but punctuation and the possessive."""
    if name.isascii() and name.replace(" ", "").isalnum():  # as nearly all are
        return name.lower().split()
    return [word for word in map(_plain, _WORD.findall(name)) if is_naming(word)]


def is_naming(word: str) -> bool:
    return word[:1].isalnum() or (len(word) == 1 and unicodedata.category(word) in ("Sc", "So"))


@lru_cache(maxsize=1 << 17)
def lemma(word: str) -> str:
    """The dictionary form of a word from `split_words`."""
    if len(word) < 3 or word in DETERMINERS or not word.isalpha():
        return word
    if word.endswith(("ing", "ed")):
        # The dictionary alone takes "singing" for a form of "singe", and the stemmer alone takes
        # "created" for one of "creat". A stem is believed if it has a form in -s.
        stem: str = Stemmer.Stemmer("english", 0).stemWord(word)
        ending = "es" if stem.endswith(("ss", "sh", "ch", "x")) else "s"
        is_whole = word.removeprefix(stem) in ("ing", "ed") and not stem.endswith("v")
        if is_whole and simplemma.is_known(stem + ending, "en"):
            return stem
    if word[-1] == "s" and not simplemma.is_known(word, "en"):  # a new word, such as "glorps"
        return _PLURAL.sub(lambda ending: "y" if ending[0] == "ies" else "", word)
    return simplemma.lemmatize(word, "en").lower()


def lemma_form(words: list[str]) -> str:
    """The form that "cleaning chimneys" and "clean a chimney" share, from their `name_words`."""
    if len(words) < 3:
        return " ".join(map(lemma, words))
    ends = 0, len(words) - 1
    return " ".join(lemma(w) for i, w in enumerate(words) if w not in DETERMINERS or i in ends)


@lru_cache(maxsize=1 << 17)
def _plain(word: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word.casefold())).replace("’", "'")

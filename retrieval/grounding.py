"""Grounding: finding the concepts that a question or a choice mentions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kgstore.facts import ID_SEPARATOR, Concept, fold
from retrieval.lexicon import Lexicon
from retrieval.words import DETERMINERS, NEGATIONS, STOP_WORDS, Word, is_naming, lemma, split_words

VARIANTS = 2  # of a general concept, for one mention: "birds" reaches `birds` and `bird`
CHOICE_CONCEPTS = 6
WELL_KNOWN = 8  # facts; a choice that names such a concept needs no help from its parts


class Mention(NamedTuple):
    concept: Concept
    start: int  # positions in the words
    stop: int
    exact: bool  # the text spells the name out, not merely a form of it
    nested: bool  # a longer mention contains it
    coverage: float  # its share of the text's content words


@dataclass(frozen=True)
class Grounding:
    words: list[Word]
    mentions: list[Mention]  # by position, longer ones first; a concept may come more than once

    @cached_property
    def concepts(self) -> list[Concept]:
        return list(dict.fromkeys(mention.concept for mention in self.mentions))


def ground(text: str, lexicon: Lexicon) -> Grounding:
    """Every mention in a text, by surface form or by lemma.

    A specific name hides the names inside it, so "pump 12 b" never reaches `pump 12`. A general
    phrase keeps them: "playing guitar" also reaches `guitar`.
    """
    words = split_words(text)
    content = [is_naming(word.text) and word.text not in STOP_WORDS for word in words]
    mentions: list[Mention] = []
    all_content = sum(content)
    covered = hidden = 0  # where the mentions so far end, and the specific ones among them
    for start in range(len(words)):
        for stop, concepts in reversed(list(_matches(words, start, lexicon))):
            if stop <= hidden:
                continue
            own_content = sum(content[start:stop])
            if not own_content or (stop == start + 1 and words[start].text in NEGATIONS):
                # "IT" or "The Who" counts only where it is written just so.
                written = text[words[start].start : words[stop - 1].stop]
                concepts = [c for c in concepts if c.specific and c.name == written]
                if not concepts:
                    continue
            coverage = own_content / all_content if all_content else 1.0
            # A name may begin or end with signs, as ".NET" and "McDonald's" do.
            around = text[max(0, words[start].start - 2) : words[stop - 1].stop + 2]
            found = [
                Mention(concept, start, stop, exact, stop <= covered, coverage)
                for concept, exact in _meant(concepts, fold(around))
            ]
            mentions += found
            if found:
                covered = max(covered, stop)
            if any(mention.concept.specific for mention in found):
                hidden = stop
    return Grounding(words, mentions)


def ground_choice(text: str, lexicon: Lexicon) -> Grounding:
    """The concepts that stand for a choice: its whole name where that will do, and else parts."""
    grounding = ground(text, lexicon)
    words, mentions = grounding.words, grounding.mentions
    form = " ".join(word.text for word in words if is_naming(word.text)) or fold(text)
    meant = _meant(list(lexicon.look_up(form)[0]), fold(text))
    # A choice such as "no", "A-" or "<=" means just what it says.
    if not mentions or any(concept.specific and exact for concept, exact in meant):
        mentions = [Mention(c, 0, len(words), exact, False, 1.0) for c, exact in meant]
    whole = [mention for mention in mentions if mention.coverage == 1]
    if specific := [mention for mention in whole if mention.concept.specific]:
        return Grounding(words, specific)
    if sum(mention.concept.degree for mention in whole) >= WELL_KNOWN:
        mentions = whole
    best = sorted(mentions, key=lambda m: (-m.coverage, not m.concept.specific, not m.exact))
    return Grounding(words, [m for m in mentions if m in best[:CHOICE_CONCEPTS]])


def _matches(
    words: list[Word], start: int, lexicon: Lexicon
) -> Iterator[tuple[int, list[Concept]]]:
    """The names that begin at a word, shortest first, each with its stop."""
    if not is_naming(words[start].text):
        return
    surface = lemmas = ""
    for position in range(start, len(words)):
        word = words[position].text
        if not is_naming(word):
            continue
        surface = f"{surface} {word}" if surface else word
        lemma_form = f"{lemmas} {lemma(word)}" if lemmas else lemma(word)
        by_surface, surface_goes_on = lexicon.look_up(surface)
        by_lemma, lemmas_go_on = lexicon.look_up(lemma_form)
        if by_surface or by_lemma:
            yield position + 1, list(dict.fromkeys(by_surface + by_lemma))
        if word in DETERMINERS and lemmas:
            continue
        if not (surface_goes_on or lemmas_go_on):
            return
        lemmas = lemma_form


def _meant(concepts: list[Concept], folded_text: str) -> list[tuple[Concept, bool]]:
    """Which of the concepts of one form a text means, and whether it spells each one out."""
    named = [(concept, concept.key.partition(ID_SEPARATOR)[0]) for concept in concepts]
    # Of ".NET" and "net", or "pumps" and "pump", the text means the longest that it holds.
    spelled = max([name for _, name in named if name in folded_text], key=len, default=None)
    found = [(concept, name == spelled) for concept, name in named]
    if len(found) == 1:
        return found
    specific = [(concept, exact) for concept, exact in found if concept.specific]
    specific = [(concept, exact) for concept, exact in specific if exact] or specific
    general = [(concept, exact) for concept, exact in found if not concept.specific]
    general.sort(key=lambda pair: (not pair[1], -pair[0].degree))
    return specific + general[: max(0, VARIANTS - len(specific))]

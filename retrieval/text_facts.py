"""The facts that the loaded texts offer one question, joined to its concepts and the graph's."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from kgstore.facts import Concept, Fact, Kind, fold
from kgstore.store import Graph
from retrieval.evidence import ENCYCLOPEDIC
from retrieval.grounding import ground
from retrieval.lexicon import Lexicon
from retrieval.openie.arguments import Argument, is_ordinary
from retrieval.openie.extractor import Text
from retrieval.openie.linking import (
    concepts_named,
    form_of,
    known_concept,
    linking_name,
    meaningful,
    weight_of,
)
from retrieval.openie.statements import Statement
from retrieval.question import Question
from retrieval.sentences.ranking import best_matches
from retrieval.sentences.store import Sentence
from retrieval.sentences.terms import query_terms
from retrieval.words import STOP_WORDS, name_words

SENTENCES = 3  # for each choice, from each text: a user's notes never compete with Wikipedia

_Cited = tuple[str, Sentence, Statement]  # with its source's name


class Link(NamedTuple):
    """A fact with the concepts that it joins."""

    head: Concept
    fact: Fact
    tail: Concept


@dataclass(frozen=True)
class TextFacts:
    links: list[Link]
    new_keys: frozenset[str]  # of the concepts that the stored graph lacks
    lexicon: Lexicon  # which knows those too


class TextFactFinder:
    def __init__(self, texts: Sequence[Text], graph: Graph, lexicon: Lexicon) -> None:
        self._texts, self._graph, self._lexicon = texts, graph, lexicon
        kinds = {source.kind for source in graph.sources}
        self._has_common_sense = not kinds.isdisjoint((Kind.CONCEPTNET, Kind.ATOMIC))
        self._has_own_facts = Kind.USER in kinds
        self._has_extracted = any(text.source.facts for text in texts)
        self._is_users = lru_cache(maxsize=1 << 14)(self._is_users_concept)
        self._is_common = lru_cache(maxsize=1 << 14)(self._is_common_word)

    def find(self, questions: Sequence[Question]) -> list[TextFacts]:
        owners = [n for n, question in enumerate(questions) for _ in question.distinct_choices]
        queries = [f"{q.text} {choice}" for q in questions for choice in q.distinct_choices]
        cited: list[list[_Cited]] = [[] for _ in questions]
        for text in self._texts:
            numbers: list[set[int]] = [set() for _ in questions]
            found = best_matches(text.index, queries, SENTENCES)
            for owner, matches in zip(owners, found, strict=True):
                numbers[owner].update(match.number for match in matches)
            read = text.read(sorted(set[int]().union(*numbers)))
            for own, wanted in zip(cited, numbers, strict=True):
                for sentence, statements in (read[number] for number in sorted(wanted)):
                    own += [(text.source.name, sentence, statement) for statement in statements]
        return list(map(self._linked, questions, cited))

    def _linked(self, question: Question, cited: list[_Cited]) -> TextFacts:
        wordings = (question.text, *question.distinct_choices)
        written = "\n".join(wordings)

        def rated(concept: Concept) -> Concept:
            """The concept, specific only if it deserves the trust that this brings."""
            if not (self._has_extracted and concept.specific) or self._is_users(concept.key):
                return concept
            return concept._replace(specific=self._is_new_name(concept.name, written))

        name_of = self._namer(wordings, cited)
        ends = [(name_of(statement.head), name_of(statement.tail)) for _, _, statement in cited]
        grounded = {c.key for text in wordings for c in ground(text, self._lexicon).concepts}
        degrees = Counter(form_of(name) for names in ends for name in names)
        linked: dict[str, Concept] = {}  # by form, but for the general ones
        new_keys: set[str] = set()

        def concept_of(name: str) -> Concept:
            form = form_of(name)
            if known := known_concept(name, self._lexicon, grounded):
                return linked.setdefault(form, rated(known)) if known.specific else known
            if form not in linked:
                specific = self._is_new_name(name, written)
                linked[form] = Concept(fold(name), name, degrees[form], specific)
                new_keys.add(fold(name))
            return linked[form]

        links: dict[tuple[str, ...], Link] = {}
        for (source, sentence, statement), names in zip(cited, ends, strict=True):
            head, tail = map(concept_of, names)
            stated = statement.head.text, statement.relation, statement.tail.text
            weight = weight_of(statement.confidence, sum(name not in stated for name in names))
            identity = head.key, tail.key, statement.relation, source
            if head.key != tail.key and (
                identity not in links or links[identity].fact.weight < weight
            ):
                fact = Fact(*stated, source, Kind.EXTRACTED, weight, *sentence)
                links[identity] = Link(head, fact, tail)
        lexicon = _WiderLexicon(self._lexicon, linked, rated)
        return TextFacts(list(links.values()), frozenset(new_keys), lexicon)

    def _namer(self, wordings: Sequence[str], cited: list[_Cited]) -> Callable[[Argument], str]:
        """An argument takes the longest name that the question uses, or else that links it."""
        used = "".join(f" {form_of(text)} \n" for text in wordings)
        topics = {form_of(statement.head.text) for _, _, statement in cited}

        def name_of(argument: Argument) -> str:
            names = meaningful((*argument.names, *argument.parts))
            name = next((name for name in names if f" {form_of(name)} " in used), None)
            return name or linking_name(argument, self._lexicon, topics)

        return name_of

    def _is_new_name(self, name: str, written: str) -> bool:
        """Whether a concept of extracted facts alone is a name, and no loose run of known words.

        "Good Time" may be a film, but only for a question that writes it so.
        """
        if not self._has_common_sense or (name[1:] != name[1:].lower() and name in written):
            return True
        return any(
            position > 0 if word.isdigit() else not self._is_common(word)
            for position, word in enumerate(name_words(name))
        )

    def _is_common_word(self, word: str) -> bool:
        """The dictionary alone will not do: it is so large that it holds "snarfle"."""
        if word in STOP_WORDS or any(not c.specific for c in concepts_named(word, self._lexicon)):
            return True
        large = [text.index for text in self._texts if text.source.sentences >= ENCYCLOPEDIC]
        is_word = is_ordinary(word) or is_ordinary(word.title())
        return is_word and any(index.matches([query_terms(word)], 1)[0] for index in large)

    def _is_users_concept(self, key: str) -> bool:
        facts = self._graph.neighbors(key) if self._has_own_facts else []
        return any(fact.kind == Kind.USER for fact in facts)


class _WiderLexicon(Lexicon):
    """A lexicon with the concepts of one question's facts, which are given by `form_of`."""

    def __init__(
        self, known: Lexicon, new: dict[str, Concept], rated: Callable[[Concept], Concept]
    ) -> None:
        beginnings = {beginning for form in new for beginning in _beginnings(form)}

        @lru_cache
        def look_up(form: str) -> tuple[tuple[Concept, ...], bool]:
            concepts, goes_on = known.look_up(form)
            concepts, form = tuple(map(rated, concepts)), form_of(form)
            if form in new and new[form] not in concepts:
                concepts += (new[form],)
            return concepts, goes_on or form in beginnings

        self.look_up = look_up


def _beginnings(form: str) -> Iterator[str]:
    return (form[:position] for position, letter in enumerate(form) if letter == " ")

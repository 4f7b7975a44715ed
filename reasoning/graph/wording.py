"""What the path reader sees: the question's words, beside the words of each path's relations."""

import re
import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import Stemmer
from numpy.typing import NDArray

from kgstore.paths import Numbers, Subgraph
from reasoning.graph.links import Values, anchors, numbered
from reasoning.names import relation_phrase
from retrieval.evidence import Evidence
from retrieval.words import lemma, split_words

# The reader knows these words by sight, each line as one. The trained weights depend on the order.
_KNOWN = """what which | who whom whoever | whose | where | when | why how | that | 's | of | by
    | the | a an one some | is are was were be been being | has have had having contains
    | do does did | can could may might will would should must ca wo | not n't never no cannot
    | except without | and | but yet while | or | both also | same | as | to into onto
    | in at on inside within | from | for | with | it its they their them he his him she her
    | this these those following | we our us i my me you your | , ; : ( ) | ? . ! | - / | " '
    | name names named called | kind type sort | all each every any | other another else
    | share shares shared sharing | about over under after before through via between than
    | up down out off | there here"""
_CLASSES = {word: n for n, line in enumerate(_KNOWN.split("|")) for word in line.split()}
_ENDINGS = (("ed",), ("ing",), ("er", "or", "ist", "ant", "ent"), ("ers", "ors"), ("s",), ("",))
MENTION = max(_CLASSES.values()) + 1
ABSENT, IRREGULAR = MENTION + 1, MENTION + 2
WORD_CLASSES = IRREGULAR + 1 + len(_ENDINGS)
RELATION_WORDS = 4
# "not supplied by" is read as "supplied by", and then counts the other way.
_DENIAL = re.compile(r"^(?:(?:is|was|does|did|can) )?(?:not|never|cannot) (?!.*\bwithout\b)")
RULED_OUT = -30.0  # Nothing follows from a denial in the middle of a chain.


@dataclass(frozen=True)
class Wording:
    """A specific name in the question is one token, however many words it has. The last token is
    the whole question without those names, for paraphrases that no one word carries."""

    tokens: list[str]
    pairs: list[str]  # each token with the one after it, for phrases such as "come from"
    token_marks: Numbers  # [tokens, 3]: the class, and hashes of the stem and of the word
    relations: list[str]  # distinct
    relation_words: list[str]  # RELATION_WORDS for each
    relation_marks: Numbers  # [relations, RELATION_WORDS, 3]
    concepts: list[str]
    anchors: Numbers  # [paths]: the token that the path starts from
    # A path's first, second and last step. It fills the last place first, and the second last.
    # An empty place has the relation -1.
    steps: Numbers  # [paths, 3, 3]: the relation, whether it runs forward, and the concept reached
    priors: Values  # [paths]: what the facts' weights add to the path's logit
    signs: Values  # [paths]: -1 for a denial, and else 1
    groups: Numbers


@lru_cache(maxsize=1 << 16)
def marks(word: str) -> tuple[int, int, int]:
    """A word's class, a hash that its other forms share (-1 for a known word), and its own hash."""
    if not word or word in _CLASSES:
        return _CLASSES.get(word, ABSENT), -1, _hash(word) if word else -1
    stem = Stemmer.Stemmer("english", 0).stemWord(lemma(word)).rstrip("eiy")
    number = next(n for n, endings in enumerate(_ENDINGS) if word.endswith(endings))
    irregular = number == len(_ENDINGS) - 1 and lemma(word) != word
    return IRREGULAR if irregular else IRREGULAR + 1 + number, _hash(stem[:6]), _hash(word)


def _hash(text: str) -> int:
    return zlib.crc32(text.encode()) >> 1


def describe_wording(evidence: Evidence, subgraph: Subgraph, choices: Numbers) -> Wording:
    """Describe some of the evidence's paths, which start at specific concepts."""
    grounding = evidence.grounding
    stops = {m.start: m.stop for m in grounding.mentions if m.concept.specific}
    tokens: list[str] = []
    token_marks, token_at, covered = [], {}, 0
    for position, word in enumerate(grounding.words):
        if position in stops:
            token_at[position], covered = len(tokens), stops[position]
            tokens.append(" ".join(w.text for w in grounding.words[position:covered]))
            token_marks.append((MENTION, *marks(tokens[-1])[1:]))
        elif position >= covered:
            tokens.append(word.text)
            token_marks.append(marks(word.text))
    joinable = [
        kind != MENTION and t.isalpha() for t, (kind, *_) in zip(tokens, token_marks, strict=True)
    ]
    pairs = [
        " ".join(tokens[n : n + 2]) if all(joinable[n : n + 2]) else token
        for n, token in enumerate(tokens)
    ]
    whole = " ".join(
        "x" if m[0] == MENTION else t for t, m in zip(tokens, token_marks, strict=True)
    )

    phrases = [_DENIAL.subn("", relation_phrase(fact.relation)) for fact in subgraph.facts]
    relations, relation_of = np.unique([phrase for phrase, _ in phrases], return_inverse=True)
    words = [word for phrase in relations.tolist() for word in _relation_words(phrase)]
    token_of = np.zeros(len(subgraph.concepts), dtype=np.int32)
    for number, mention in anchors(evidence, subgraph).items():
        token_of[number] = token_at.get(mention.start, 0)
    starts, used = token_of[subgraph.path_concepts[:, 0]], subgraph.path_facts >= 0
    weights = np.log(np.clip([fact.weight for fact in subgraph.facts], 0.1, 2))
    priors = np.mean(weights[subgraph.path_facts], axis=1, where=used) / 2
    denied = np.array([*(count for _, count in phrases), 0])[subgraph.path_facts].any(axis=1)
    priors[denied & (used.sum(axis=1) > 1)] = RULED_OUT
    return Wording(
        tokens=[*tokens, whole],
        pairs=[*pairs, whole],
        token_marks=np.array([*token_marks, (ABSENT, -1, -2)], dtype=np.int32),
        relations=relations.tolist(),
        relation_words=words,
        relation_marks=np.array(list(map(marks, words)), np.int32).reshape(-1, RELATION_WORDS, 3),
        concepts=[concept.name for concept in subgraph.concepts],
        anchors=starts,
        steps=_steps(subgraph, relation_of),
        priors=priors.astype(np.float32),
        signs=np.where(denied, -1, 1).astype(np.float32),
        groups=numbered(starts, choices),
    )


@lru_cache(maxsize=1 << 14)
def _relation_words(phrase: str) -> list[str]:
    """The first three words and the last, which often gives the direction."""
    words = [word.text for word in split_words(phrase)] or [""]
    return [*(words[:-1] + [""] * RELATION_WORDS)[: RELATION_WORDS - 1], words[-1]]


def _steps(subgraph: Subgraph, relation_of: NDArray[np.intp]) -> Numbers:
    lengths = (subgraph.path_facts >= 0).sum(axis=1, keepdims=True)
    places = np.hstack([np.zeros_like(lengths), np.minimum(lengths - 1, 1), lengths - 1])
    columns = relation_of[subgraph.path_facts], subgraph.forward, subgraph.path_concepts[:, 1:]
    steps = np.stack([np.take_along_axis(column, places, axis=1) for column in columns], axis=2)
    steps[lengths <= np.array([1, 2, 0])] = -1, 0, 0
    return steps.astype(np.int32)

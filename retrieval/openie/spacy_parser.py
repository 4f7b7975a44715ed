"""spaCy, whose English models give ClearNLP dependencies, which are converted here to UD.

The two differ in what heads a phrase: ClearNLP hangs "in Paris" on "in" and "is red" on "is",
where UD hangs them on "Paris" and "red".
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import spacy
from spacy.tokens import Doc
from thinc.api import use_ops
from threadpoolctl import ThreadpoolController

from retrieval.openie.arguments import is_ordinary
from retrieval.openie.clauses import AUXILIARIES, SUBJECTS
from retrieval.openie.parsers import SPACY_MODEL
from retrieval.openie.tree import Node, Tree, adopt
from retrieval.words import STOP_WORDS, lemma

SHORT = 12  # words
BE = frozenset("be is am are was were been being 's 're 'm".split())
_FINAL_LETTER = re.compile(r"(?<= [A-Z])\.$")  # The tokenizer takes the "B." of "tank B." whole.
RENAMED = {
    "ROOT": "root",
    "acomp": "xcomp",
    "attr": "xcomp",
    "oprd": "xcomp",
    "auxpass": "aux:pass",
    "csubjpass": "csubj:pass",
    "dative": "iobj",
    "dobj": "obj",
    "intj": "discourse",
    "neg": "advmod",
    "npadvmod": "obl:unmarked",
    "nsubjpass": "nsubj:pass",
    "poss": "nmod:poss",
    "preconj": "cc:preconj",
    "predet": "det:predet",
    "prt": "compound:prt",
    "quantmod": "advmod",
    "relcl": "acl:relcl",
    "agent": "obl",
    "prep": "obl",
    "pobj": "obl",
    "pcomp": "advcl",
}


class SpacyParser:
    def __init__(self) -> None:
        # The rules need tags and dependencies alone, and the rest would take half the time.
        unused = ["ner", "senter", "lemmatizer", "attribute_ruler"]
        with use_ops("numpy", use_blis=False):  # NumPy's own BLAS multiplies much faster.
            self.pipeline = spacy.load(SPACY_MODEL, exclude=unused)
        self._blas = ThreadpoolController().select(user_api="blas")

    def parse(self, sentences: Sequence[str]) -> Iterator[Tree]:
        texts = (_FINAL_LETTER.sub(" .", sentence) for sentence in sentences)
        with self._blas.limit(limits=1):  # The other cores are the other workers' or the model's.
            for document in self.pipeline.pipe(texts, batch_size=128):
                tree = tree_of(document)
                yield self._reparsed(tree, verb) if (verb := _missed_verb(tree)) else tree

    def _reparsed(self, tree: Tree, verb: Node) -> Tree:
        """The tree that the sentence gets with unmistakable words for its subject and verb."""
        words, is_singular = [node.text for node in tree], _ends_in_s(verb)
        words[verb.position] = "eats" if is_singular else "eat"
        noun = tree[verb.position - 1]
        if _is_label(noun):
            words[noun.position - 1] = "Apollo"
        else:
            words[noun.position] = "dog" if is_singular else "dogs"
        spaces = [node.spaced for node in tree]
        mended = tree_of(self.pipeline(Doc(self.pipeline.vocab, words, spaces)))
        for node, original in zip(mended, tree, strict=True):
            node.text, node.lower = original.text, original.lower
        return mended


def _missed_verb(tree: Tree) -> Node | None:
    """The "clean" of "Snarfles clean chimneys.", which the tagger takes for part of a noun phrase.

    It happens after a word that the model has seldom seen, which in a user's notes is the one
    that matters.
    """
    if not 3 < len(tree) <= SHORT or tree[-1].text != ".":
        return None
    for node in tree[:-2]:
        is_verb = node.tag[:2] == "VB" and node.child("expl", *SUBJECTS)
        if is_verb or node.relation in AUXILIARIES:
            return None
    for noun, word in pairwise(tree[: min(5, len(tree) - 2)]):
        if noun.lower in STOP_WORDS or _ends_in_s(word) == _ends_in_s(noun):
            continue
        is_subject = _ends_in_s(noun) or _is_label(noun) or tree[0].lower in ("a", "an", "the")
        if is_subject and noun.text.isalnum() and _can_be_verb(word.text):
            return word
    return None


def _is_label(node: Node) -> bool:
    return node.position > 0 and (node.text.isdigit() or node.text.isupper())


def _ends_in_s(node: Node) -> bool:
    return node.text.endswith("s") and not node.text.endswith("ss")


def _can_be_verb(word: str) -> bool:
    base = lemma(word)
    if word in STOP_WORDS or word not in (base, f"{base}s", f"{base}es", f"{base[:-1]}ies"):
        return False
    participles = f"{base}ing", f"{base[:-1]}ing", f"{base}{base[-1]}ing"
    return word.islower() and any(map(is_ordinary, participles))


def tree_of(document: Doc) -> Tree:
    tree = [
        Node(position, token.text, token.tag_, token.dep_, bool(token.whitespace_))
        for position, token in enumerate(document)
    ]
    for node, offset in zip(tree, document.to_array("HEAD").astype("int64").tolist(), strict=True):
        node.head = tree[node.position + offset] if offset else None
        if node.relation == "nmod":  # In ClearNLP it comes before its noun.
            node.relation = "compound"
    for node in adopt(tree):
        _retag(node)
    for node in reversed(tree):  # "because of X" gives up its inner preposition first.
        if node.children and (content := _content_of(node)):
            _demote_preposition(node, content)
    for node in tree:
        if node.lower in BE and node.children and not node.child("expl"):
            _demote_copula(node)
    for node in tree:
        if node.relation == "aux" and node.tag == "TO":
            node.relation = "mark"
        node.relation = RENAMED.get(node.relation, node.relation)
        node.children = []
    for node in tree:
        if node.relation == "cc" and node.head:
            later = (
                n for n in tree[node.position :] if n.relation == "conj" and n.head is node.head
            )
            node.head = next(later, node.head)
    return adopt(tree)


def _retag(node: Node) -> None:
    """Mend slips of the tagger that the tree gives away."""
    if (head := node.head) is None:
        return
    if node.relation == "conj" and (node.tag, head.tag) == ("NN", "VB") and not node.children:
        node.tag = "VB"  # "can swim and dive"
    if node.tag == "VB" and node.relation in ("nsubj", "nsubjpass"):
        node.tag = "NN"  # "Pump 12 feeds…"
    is_subject = node.position < head.position and node.relation in ("acomp", "attr", "nsubj")
    if (
        is_subject
        and node.tag in ("JJ", "VB")
        and any(n.lower in ("a", "an") for n in node.children)
    ):
        node.tag, node.relation = "NN", "nsubj"  # "a quobble is…"


def _content_of(node: Node) -> Node | None:
    """What a preposition introduces, which for the "out" of "out of wood" is "of wood"."""
    inner = node.child("obl") if node.relation == "prep" and node.tag == "IN" else None
    return node.child("pobj", "pcomp") or inner


def _demote_preposition(node: Node, content: Node) -> None:
    is_clause = content.relation == "pcomp" and content.tag[:1] == "V"
    for child in node.children:
        if child.lower == "such":
            child.relation = "case"
    _swap(node, content, "mark" if is_clause else "case")
    if content.relation in ("prep", "agent", "dative") and content.head:
        on_noun = content.head.tag[:2] in ("NN", "CD", "DT", "PR")
        if is_clause:
            content.relation = "acl" if on_noun else "advcl"
        else:
            content.relation = "nmod" if on_noun else "obl"


def _demote_copula(node: Node) -> None:
    if node.relation in ("aux", "auxpass"):
        return
    places = (
        child
        for child in node.children
        if child.position > node.position
        and (child.relation == "obl" or (child.tag == "VBG" and child.child("mark")))
    )
    predicate = node.child("attr", "acomp") or next(places, None)
    if predicate:
        _swap(node, predicate, "cop")


def _swap(node: Node, child: Node, relation: str) -> None:
    """Put a child in its head's place, and hang the head and its other children on it."""
    if node.head:
        node.head.children[node.head.children.index(node)] = child
    child.head, child.relation = node.head, node.relation
    for moved in node.children:
        if moved is not child:
            moved.head = child
            child.children.append(moved)
    child.children.append(node)
    node.head, node.relation, node.children = child, relation, []

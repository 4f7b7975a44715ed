"""Matching a question to a graph's relations, with the language model."""

import re
from collections.abc import Callable, Sequence
from itertools import compress, cycle
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from kgstore.paths import Numbers
from reasoning.devices import upload
from reasoning.encoder import Encoder
from reasoning.graph.path_reader import Reading
from reasoning.graph.wording import MENTION, RULED_OUT, Wording
from reasoning.packing import Tokens, pack
from retrieval.retriever import chunked

RELATIONS = 40  # at most, for each question
NAME_TOKENS = 2  # A longer name is replaced by a letter.
RELATION_TOKENS = 12
RELATION_ROOM = 64  # tokens that the longest question leaves for relations
QUESTIONS_PER_CALL = 16
# A slot is a step's turn in a chain of some length. Here they are by length and `Wording` place.
SLOTS = np.array([[0, 0, 0], [0, 0, 0], [1, 0, 2], [3, 4, 5]])
SLOT_COUNT, KEY_WIDTH = 6, 32
DOUBT = 2.0  # Taken off every match, because few are asked for.
# On domains that it has not seen, the reranker is too sure, above all of what it rejects.
SHARPNESS, TRUST = 0.5, 1.5


class Prompt(NamedTuple):
    """A match is a start in the question, a relation walked one way, and a slot."""

    ids: list[int]
    matches: Numbers  # [matches, 3]: the start's token, the token of the end reached, the slot
    steps: Numbers  # [paths, 3]: each place's match, or -1. A path that is not read has none.

    @property
    def read(self) -> NDArray[np.bool_]:
        return self.steps[:, -1] >= 0


class Reranker(nn.Module):
    """Reads a question with the relations of its paths, and says which are asked for, in which
    direction and order:

        Q: who repairs X's pump? A: A has part B. A maintained by B. A operated by B.

    The vectors at `X` and at a `B` tell whether a chain from X walks that relation forward, and in
    which slot; those at `X` and the `A`, whether backward. One pass thus scores every chain.
    """

    def __init__(self, encoder: Encoder, layers: int, rank: int) -> None:
        super().__init__()
        self.encoder = encoder
        encoder.adapt(layers, rank)
        self.polarity, self.slots, self.asks, self.offers = (
            nn.Linear(encoder.width, outputs, bias=False, device=encoder.device)
            for outputs in (1, SLOT_COUNT, SLOT_COUNT * KEY_WIDTH, SLOT_COUNT * KEY_WIDTH)
        )
        for head, spread in (self.polarity, 0), (self.slots, 0), (self.asks, 1), (self.offers, 1):
            nn.init.normal_(head.weight, std=spread * encoder.width**-0.5 / 4)

    def prompt(self, wording: Wording, paths: NDArray[np.intp]) -> Prompt:
        """The prompt for these paths. Of too many relations, the first paths' are read."""
        ids, starts = self._question(wording)
        relations, forward = wording.steps[..., 0], wording.steps[..., 1]
        phrases, room = {}, self.encoder.max_tokens - len(ids)
        for number in list(dict.fromkeys(relations[paths][relations[paths] >= 0]))[:RELATIONS]:
            name = self._ids(f" {wording.relations[number]}")[-RELATION_TOKENS:]
            phrase = [*self._ids(" A"), *name, *self._ids(" B"), *self._ids(".")]
            if (room := room - len(phrase)) >= 0:
                phrases[number] = phrase
        ends = np.full((len(wording.relations), 2), -1)
        for number, phrase in sorted(phrases.items()):
            ends[number] = len(ids), len(ids) + len(phrase) - 2
            ids += phrase

        used, reached = relations >= 0, ends[relations, forward]
        read = np.isin(np.arange(len(used)), paths) & np.all(reached >= 0, axis=1, where=used)
        used &= read[:, None]
        columns = starts[wording.anchors, None], reached, SLOTS[used.sum(axis=1)]
        shape = len(ids), len(ids), SLOT_COUNT
        keys = np.ravel_multi_index([c[used] for c in np.broadcast_arrays(*columns)], shape)
        steps = np.full(used.shape, -1, np.int32)
        distinct, steps[used] = np.unique(keys, return_inverse=True)
        return Prompt(
            ids, np.column_stack(np.unravel_index(distinct, shape)).astype(np.int32), steps
        )

    def forward(self, prompts: Sequence[Prompt]) -> tuple[Reading, Tensor]:
        """The reading of all the prompts' paths, and the logits of all their matches."""
        device = self.encoder.device
        packed = pack([Tokens(prompt.ids) for prompt in prompts], device)
        states = self.encoder(packed).index_select(0, packed.segments.argsort(stable=True))
        matches, steps, tokens, count = [], [], 0, 0
        for prompt in prompts:
            matches.append(prompt.matches + np.array([tokens, tokens, 0]))
            steps.append(np.where(prompt.steps < 0, 0, 1 + count + prompt.steps))
            tokens, count = tokens + len(prompt.ids), count + len(prompt.matches)
        start, end, slot = upload(torch.from_numpy(np.concatenate(matches)).long(), device).T
        walks = upload(torch.from_numpy(np.concatenate(steps)).long(), device)

        def by_slot(head: nn.Linear, at: Tensor) -> Tensor:
            rows: Tensor = head(states).view(SLOT_COUNT * len(states), -1)
            return rows.index_select(0, SLOT_COUNT * at + slot)

        fit = torch.linalg.vecdot(by_slot(self.asks, start), by_slot(self.offers, end))
        logits = by_slot(self.slots, end)[:, 0] + fit - DOUBT
        # A path is asked for if each of its steps is. Row 0 stands for an empty place.
        table = torch.stack([F.logsigmoid(logits), self.polarity(states)[start, 0]], 1)
        by_step = F.embedding(walks, F.pad(table, (0, 0, 1, 0)))
        log_p = by_step[..., 0].sum(1).clamp(max=-1e-6)
        return Reading(log_p - torch.log(-torch.expm1(log_p)), by_step[:, -1, 1]), logits

    def read(self, wordings: Sequence[Wording], guess: Callable[[int], Tensor]) -> Reading:
        """The reading of these questions' paths.

        If a question has too many relations, `guess` gets its number and gives its paths' logits.
        The paths that then find no room are ruled out.
        """
        prompts = []
        for number, wording in enumerate(wordings):
            prompt = self.prompt(wording, np.arange(len(wording.anchors)))
            if not prompt.read.all():
                prompt = self.prompt(wording, np.argsort(-guess(number).numpy(), kind="stable"))
            prompts.append(prompt)
        parts = [torch.stack(self(chunk)[0]) for chunk in chunked(prompts, QUESTIONS_PER_CALL)]
        logits, polarity = torch.cat(parts, 1)
        read = upload(torch.from_numpy(np.concatenate([p.read for p in prompts])), logits.device)
        return Reading((SHARPNESS * logits + TRUST).where(read, RULED_OUT), polarity)

    def _question(self, wording: Wording) -> tuple[list[int], Numbers]:
        """The question's tokens, and where each of its words starts among them."""
        words, letters = wording.tokens[:-1], cycle("XYZWVUTSRQPONMLKJHGF")
        names = dict.fromkeys(compress(words, wording.token_marks[:, 0] == MENTION))
        short = {name: next(letters) for name in names if len(self._ids(f" {name}")) > NAME_TOKENS}
        ids, starts = self.encoder.tokenizer.encode("Q:").ids[:-1], []
        for word in (short.get(word, word) for word in words):
            starts.append(len(ids))
            ids += self._ids(word if re.match(r"'s|n't|[,?.:]", word) else f" {word}")
        ids += self._ids(" A:")
        cut = max(0, len(ids) + RELATION_ROOM - self.encoder.max_tokens)
        return ids[:1] + ids[1 + cut :], np.maximum(np.array(starts, np.int32) - cut, 0)

    def _ids(self, text: str) -> list[int]:
        ids: list[int] = self.encoder.tokenizer.encode(text, add_special_tokens=False).ids
        return ids

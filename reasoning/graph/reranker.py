"""A second opinion on the path reader's best guesses, from the language model."""

import re
from collections.abc import Sequence
from itertools import compress, cycle
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kgstore.paths import Numbers
from reasoning.encoder import Encoder
from reasoning.graph.links import numbered
from reasoning.graph.path_reader import Reading
from reasoning.graph.wording import MENTION, RULED_OUT, Wording
from reasoning.packing import Tokens, pack
from retrieval.retriever import chunked

SHORTLIST = 6  # chains for each question
READER_SHARE = 0.4  # of the reader's logits, to which the reranker's are added
READER_LIMIT = 8.0
TRUST = 1.0  # Added to the logits, since training on the hard episodes leaves them too doubtful.
NAME_TOKENS = 2  # A longer name is replaced by a letter.
STEP_TOKENS = 16
QUESTIONS_PER_CALL = 16


class Chains(NamedTuple):
    """A chain is a start and a sequence of relations with their directions, whatever the concepts
    on the way. A question's chains are numbered from the reader's best down."""

    of_path: Numbers  # [paths]
    best_path: Numbers  # [chains]

    @classmethod
    def of(cls, wording: Wording, logits: Tensor) -> "Chains":
        relations, forward = wording.steps[..., 0].T + 1, wording.steps[..., 1].T
        kinds = numbered(numbered(wording.anchors, *forward), *relations)
        order = np.argsort(-logits.cpu().numpy(), kind="stable")
        best = order[np.sort(np.unique(kinds[order], return_index=True)[1])]
        return cls(np.argsort(kinds[best])[kinds].astype(np.int32), best.astype(np.int32))


class Prompt(NamedTuple):
    tokens: Tokens
    step_sizes: list[int]  # in tokens, for every step of every branch


class Reranker(nn.Module):
    """Reads the question once, and then each chain as the questions that would walk it:

        Q: who repairs X's pump? A:   X has part? it maintained by?
                                      X has part? what supplies it?

    The reader knows English word order, but little of what words mean. This adds the meaning:
    that "who repairs it" asks for `maintained by`, and not for `operated by`.
    """

    def __init__(self, encoder: Encoder, layers: int, rank: int) -> None:
        super().__init__()
        self.encoder = encoder
        encoder.adapt(layers, rank)
        self.head = nn.Linear(encoder.width, 3, device=encoder.device)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def prompt(self, wording: Wording, paths: Sequence[int]) -> Prompt:
        """The question, with a branch for the chain of each of these paths."""
        words, letters = wording.tokens[:-1], cycle("XYZWVUTSRQPONMLKJHGF")
        names = dict.fromkeys(compress(words, wording.token_marks[:, 0] == MENTION))
        short = {name: next(letters) for name in names if len(self._ids(name)) > NAME_TOKENS}
        words = [short.get(word, word) for word in words]
        question = re.sub(r" (?='s|n't|[,?.:])", "", " ".join(words))
        start, *prefix, _ = self.encoder.tokenizer.encode(f"Q: {question} A:").ids
        branches, sizes = [], []
        for path in paths:
            here, branch = words[wording.anchors[path]], []
            for number, forward, _ in wording.steps[path]:
                if number >= 0:
                    relation = wording.relations[number]
                    step = f"{here} {relation}?" if forward else f"what {relation} {here}?"
                    ids, here = self._ids(step)[-STEP_TOKENS:], "it"
                    branch += ids
                    sizes.append(len(ids))
            branches.append(branch)
        room = self.encoder.max_tokens - 1 - max(map(len, branches))
        return Prompt(Tokens([start, *prefix[-room:]], branches), sizes)

    def forward(self, prompts: Sequence[Tokens]) -> tuple[list[Tensor], Tensor]:
        """For each prompt, what to add to its chains' logits and polarities, as [branches, 2].

        Then, for training only, a logit for every token in order: is its step one that is asked?
        """
        packed = pack(prompts, self.encoder.device)
        outputs = (self.encoder(packed)[:, None] * self.head.weight).sum(2) + self.head.bias
        rows = packed.means(outputs[:, :2]).split([1 + len(p.branches) for p in prompts])
        return [row[1:] for row in rows], outputs[packed.segments.argsort(stable=True), 2]

    def revise(self, wordings: Sequence[Wording], reading: Reading) -> Reading:
        """The reading of these questions' paths, with all but the shortlisted chains ruled out.

        Paths with an extracted fact stay as they were read. Its relation is only the nearest of
        ConceptNet's, so "Glorps eat moss" would be judged by the word "desires".
        """
        logits = reading.logits.cpu().split([len(wording.anchors) for wording in wordings])
        chains, prompts = [], []
        for wording, own in zip(wordings, logits, strict=True):
            chains.append(Chains.of(wording, own.masked_fill(torch.tensor(wording.cited), -1e4)))
            prompts.append(self.prompt(wording, chains[-1].best_path[:SHORTLIST].tolist()).tokens)
        found = [rows for chunk in chunked(prompts, QUESTIONS_PER_CALL) for rows in self(chunk)[0]]
        rest = reading.logits.new_tensor([[RULED_OUT, 0.0]])
        added = [
            torch.cat([rows, rest])[np.minimum(own.of_path, len(rows))]
            for rows, own in zip(found, chains, strict=True)
        ]
        trusted = torch.cat(added) + rest.new_tensor([TRUST, 0.0])
        cited = torch.tensor(np.concatenate([w.cited for w in wordings]), device=rest.device)
        revised = combined(reading, trusted)
        return Reading(
            reading.logits.where(cited, revised.logits),
            reading.polarity.where(cited, revised.polarity),
        )

    def _ids(self, text: str) -> list[int]:
        ids: list[int] = self.encoder.tokenizer.encode(f" {text}", add_special_tokens=False).ids
        return ids


def combined(reading: Reading, added: Tensor) -> Reading:
    """The reader's opinion with the reranker's, which is [paths, 2]."""
    logits = READER_SHARE * reading.logits.clamp(-READER_LIMIT, READER_LIMIT)
    return Reading(logits + added[:, 0], READER_SHARE * reading.polarity + added[:, 1])

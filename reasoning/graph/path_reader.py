"""Reading a user's own facts against the question: is this the path that it asks for?"""

from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reasoning.batching import WordingBatch
from reasoning.devices import matrix_dtype
from reasoning.graph.attention import attend
from reasoning.graph.wording import RELATION_WORDS, WORD_CLASSES

CLASS_WIDTH = 24
MEANING = 16
ROLE = 24
WIDTH = 64
MATCHES = 11  # measures of how well one token matches one step
GAIN = 4.0  # A matching fact is to outweigh the language model's guess.
TOKENS_PER_PASS = 16_384  # A dense graph gives a question thousands of paths.
IRRELEVANT = -3.0  # A path with a lower logit contributes nothing at all.


class Reading(NamedTuple):
    """What the words say of each path, before its facts' weights and denials. Both are [paths]."""

    logits: Tensor  # the log-odds that the question is about the path
    polarity: Tensor  # a logit: above zero the path speaks for its choice, below zero against

    def weighed(self, batch: WordingBatch) -> "Reading":
        return Reading(self.logits + batch.priors, self.polarity * batch.signs)

    def contributions(self, batch: WordingBatch, training: bool = False) -> Tensor:
        logits, polarity = self.weighed(batch)
        weights, log_z = attend(logits, batch.groups)
        shares = weights / -torch.expm1(-log_z).clamp(max=-1e-6)  # among the group's paths alone
        contributions = GAIN * shares * log_z * torch.tanh(polarity / 2)
        return contributions if training else contributions * (logits > IRRELEVANT)


class _Questions(NamedTuple):
    """What all of a question's paths share. Each has a row for every question."""

    lengths: Tensor
    tokens: Tensor  # [questions, tokens, 2 WIDTH]
    matches: Tensor  # [questions, relations, tokens, MATCHES - 1]
    roles: Tensor  # [questions, relations, ROLE - 1]
    kinship: Tensor  # [questions, concepts, tokens]


class PathReader(nn.Module):
    """Rewrites the question once for each path, and reads that with a bidirectional LSTM.

    A token becomes its word class, and how similar it is to each of the path's steps. The network
    thus learns how English orders, reverses and negates relations, and not what any one relation
    means, which is why it can follow relations that it has never seen. The names' own vectors
    enter through narrow projections that training often switches off.
    """

    def __init__(self, name_width: int) -> None:
        super().__init__()
        self.classes = nn.Embedding(WORD_CLASSES, CLASS_WIDTH)
        self.meaning = nn.Linear(name_width, MEANING, bias=False)
        self.learned_match = nn.Linear(name_width, 2 * MEANING, bias=False)
        # A role is what a relation's grammar says of its tail: "supplied by" or "supplier of".
        self.role = nn.Sequential(
            nn.Linear(RELATION_WORDS * CLASS_WIDTH + MEANING, WIDTH),
            nn.GELU(),
            nn.Linear(WIDTH, ROLE - 1),
        )
        self.gate = nn.Linear(MATCHES, 2)
        self.from_token = nn.Linear(CLASS_WIDTH + MEANING + 2, 2 * WIDTH)
        self.from_steps = nn.Linear(3 * MATCHES + 2 * ROLE + 5, 2 * WIDTH, bias=False)
        self.narrow = nn.Linear(2 * WIDTH, WIDTH)
        self.layers = nn.ModuleList([_BiLSTM(WIDTH, WIDTH), _BiLSTM(2 * WIDTH, WIDTH)])
        self.head = nn.Sequential(
            nn.Linear(4 * WIDTH + 3 * ROLE, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, 2)
        )
        self.meaning_dropout = 0.8

    def forward(self, names: Tensor, batch: WordingBatch) -> Reading:
        tokens, phrases = F.embedding(batch.tokens, names), F.embedding(batch.relations, names)
        lit = torch.ones_like(tokens[:, :1, :1])
        if self.training:
            lit = torch.bernoulli(lit * (1 - self.meaning_dropout))
        matches, explained = self._matches(names, batch, tokens, phrases, lit)
        shapes = self.classes(batch.relation_marks[..., 0]).flatten(2)
        words = [self.classes(batch.token_marks[..., 0]), 4 * lit * self.meaning(tokens), explained]
        shared = _Questions(
            batch.lengths,
            self.from_token(torch.cat(words, 2)),
            matches,
            self.role(torch.cat([shapes, 4 * lit * self.meaning(phrases)], 2)),
            3 * F.embedding(batch.concepts, names) @ tokens.mT,  # "country" is near "France"
        )
        size = max(1, TOKENS_PER_PASS // tokens.shape[1])
        parts = (
            column.split(size) for column in (batch.path_questions, batch.anchors, batch.steps)
        )
        return Reading(*torch.cat(list(map(partial(self._read, shared), *parts))).T)

    def _read(self, shared: _Questions, owners: Tensor, anchors: Tensor, steps: Tensor) -> Tensor:
        """Some paths' logits and polarities, as [paths, 2]."""
        relations, forward, concepts = steps.unbind(2)
        present = (relations >= 0)[..., None]
        cells = owners[:, None] * shared.roles.shape[1] + relations.clamp(min=0)  # [paths, 3]
        kinship = shared.kinship[owners[:, None], concepts, :, None]
        by_step = torch.cat([_rows(shared.matches, cells), kinship], 3)
        by_step = (by_step * present[..., None]).transpose(1, 2)  # [paths, tokens, 3, MATCHES]

        # Walking a fact backward turns its role round.
        roles = F.pad(_rows(shared.roles, cells), (1, 0), value=1.0)
        roles = roles * (2 * forward[..., None] - 1) * present
        # A token takes on the roles of the steps that it matches, wherever they are in the path.
        taken = torch.sigmoid(self.gate(by_step)).mT.flatten(1, 2) @ roles
        taken = taken.view(len(roles), -1, 2 * ROLE)

        positions = torch.arange(shared.tokens.shape[1], device=owners.device)
        offsets = (positions - anchors[:, None])[..., None]
        places = [offsets == 0, offsets.sign(), present.mT.expand(-1, len(positions), -1)]
        lengths = shared.lengths[owners, None]
        inside = positions < lengths
        paths = torch.arange(len(owners), device=owners.device)
        mirror = torch.where(inside, lengths - 1 - positions, positions)
        mirror = mirror + len(positions) * paths[:, None]
        # Training takes the quicker bfloat16. Answers must not depend on a batch's rounding.
        quick = self.training and matrix_dtype(owners.device) == torch.bfloat16
        with torch.autocast(owners.device.type, torch.bfloat16, enabled=quick):
            x = self.from_steps(torch.cat([by_step.flatten(2), taken, *places], 2))
            x = self.narrow(F.gelu(x + shared.tokens.index_select(0, owners)))
            for layer in self.layers:
                x = layer(x, mirror)
        peak = x.masked_fill(~inside[..., None], -1).max(1).values
        summary = [peak.float(), x[paths, anchors].float(), roles.flatten(1)]
        outputs: Tensor = self.head(torch.cat(summary, 1))
        return outputs

    def _matches(
        self, names: Tensor, batch: WordingBatch, tokens: Tensor, phrases: Tensor, lit: Tensor
    ) -> tuple[Tensor, Tensor]:
        """How each relation fits each token, [questions, relations, tokens, MATCHES - 1], and how
        well the best of them does, [questions, tokens, 2]."""
        stems = batch.token_marks[:, None, :, 1]
        content = (batch.relation_marks[..., 1] >= 0)[..., None]
        # [questions, relations, RELATION_WORDS, tokens, 2]: the same stem, and the same word
        same = batch.relation_marks[..., None, 1:] == batch.token_marks[:, None, None, :, 1:]
        whole = phrases @ tokens.mT
        by_pair = phrases @ F.embedding(batch.pairs, names).mT
        by_word = F.embedding(batch.relation_words, names) @ tokens.mT
        by_word = (by_word.unflatten(1, (-1, RELATION_WORDS)) * content).amax(2)
        real = (batch.relations > 0)[..., None] & (batch.tokens > 0)[:, None]
        fit, pair_fit = (torch.maximum(whole, by_word) * real).relu(), (by_pair * real).relu()
        best, best_pair = fit.amax(1, keepdim=True), pair_fit.amax(1, keepdim=True)
        best_token = (fit * (stems >= 0)).amax(2, keepdim=True)
        as_relation = 4 * self.learned_match(phrases)[..., :MEANING]
        learned = lit * as_relation @ (4 * self.learned_match(tokens)[..., MEANING:]).mT
        measures = [
            *(3 * similarity - 1 for similarity in (whole, by_pair, by_word)),
            torch.exp(10 * (fit - best)),  # Does another relation fit this token better?
            torch.exp(10 * (pair_fit - best_pair)),
            torch.exp(10 * (fit - best_token).clamp(max=0)),  # Or another token this relation?
            2.0 * (same[..., 0] & content).any(2),
            2.0 * (same[..., 1] & content).any(2),
            2.0 * (same[..., 1] & ~content).any(2),
            learned,
        ]
        return torch.stack(measures, 3), 3 * torch.cat([best, best_pair], 1).mT - 1


class _BiLSTM(nn.Module):
    """Two one-way LSTMs, the second over each row mirrored, so that padding comes last in both."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(inputs, hidden, batch_first=True)
        self.back = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(self, x: Tensor, mirror: Tensor) -> Tensor:
        return torch.cat([self.ahead(x)[0], _rows(self.back(_rows(x, mirror))[0], mirror)], 2)


def _rows(table: Tensor, cells: Tensor) -> Tensor:
    """Index the first two dimensions of `table` as one."""
    return table.flatten(0, 1).index_select(0, cells.flatten()).view(*cells.shape, *table.shape[2:])

"""Scoring paths through general knowledge: CompGCN, a BiGRU over each path, and attention."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from reasoning.batching import LinkBatch
from reasoning.graph.attention import attend
from reasoning.graph.compgcn import CompGCN
from reasoning.graph.links import CONCEPT_VALUES, FACT_VALUES, PATH_VALUES
from reasoning.graph.path_gru import PathGRU

WIDTH = 32
MEANING = 4  # how much of a name's own vector is let in; more is only memorised
INTENT = 4  # and of the question's
SIMILARITY_SCALE = 4.0  # Cosines between names spread over about a quarter of a unit.


class LinkScorer(nn.Module):
    """Gives each path `attention * value`, where both come from the path and the question.

    Such facts are loose, and most wrong choices have them too, so what counts is how near the
    path's concepts are to the question, how specific they are, and how they are related.
    """

    def __init__(self, name_width: int) -> None:
        super().__init__()
        self.meaning = nn.Sequential(nn.Linear(name_width, MEANING), nn.Dropout(0.2))
        self.intent = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(name_width, INTENT), nn.Linear(INTENT, WIDTH)
        )
        self.concept = nn.Sequential(
            nn.Linear(CONCEPT_VALUES + MEANING + 1, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH)
        )
        self.relation = nn.Linear(name_width, 2 * WIDTH)
        self.fact = nn.Linear(FACT_VALUES + 2, WIDTH)
        with torch.no_grad():
            self.fact.weight[:, 2:FACT_VALUES] = 0  # the kinds of source
        self.layers = nn.ModuleList(CompGCN(WIDTH, WIDTH) for _ in range(2))
        self.gru = PathGRU(WIDTH, WIDTH)
        self.head = nn.Sequential(
            nn.Linear(3 * WIDTH + PATH_VALUES + 3, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, 2)
        )

    def forward(self, names: Tensor, batch: LinkBatch) -> Tensor:
        """Contributions, as [paths]."""
        scale = SIMILARITY_SCALE
        questions, vectors = names[batch.questions], names.index_select(0, batch.concepts)
        owners, (heads, tails) = batch.concept_questions, batch.ends.T
        nearness = scale * (names @ questions.T)
        relevance = nearness[batch.concepts, owners, None]
        h = self.concept(
            torch.cat([batch.concept_values, self.meaning(scale * vectors), relevance], 1)
        )

        relations = names[batch.relations]
        asked = (relations @ questions.T)[batch.fact_relations, owners[heads]]
        closeness = torch.linalg.vecdot(
            vectors.index_select(0, heads), vectors.index_select(0, tails)
        )
        similarities = scale * torch.stack([asked, closeness], 1)
        z = self.relation(scale * relations).view(-1, 2, WIDTH).transpose(0, 1)
        z = z.index_select(1, batch.fact_relations) + self.fact(
            torch.cat([batch.fact_values, similarities], 1)
        )
        for layer in self.layers:
            new_h, new_z = layer(h, 1 + z, batch.ends)
            h, z = h + F.gelu(new_h), z + new_z

        starts = torch.cat([concepts[0] for concepts, _ in batch.by_length])
        lasts = torch.cat([concepts[-1] for concepts, _ in batch.by_length])
        last_steps = torch.cat([steps[-1] for _, steps in batch.by_length])
        lengths = torch.cat([h.new_full((s.shape[1], 1), len(s) - 2) for _, s in batch.by_length])
        z, path_owners = z.view(-1, WIDTH), owners.index_select(0, starts)
        intents = self.intent(scale * questions).index_select(0, path_owners)
        span = torch.linalg.vecdot(vectors.index_select(0, starts), vectors.index_select(0, lasts))
        features = [
            self._walk(h, z, batch.by_length),
            intents * z.index_select(0, last_steps),
            scale * span[:, None],
            lengths,
            batch.path_values,
            nearness[batch.statements, path_owners, None],
        ]
        logits, values = self.head(torch.cat(features, 1)).T
        weights, _ = attend(logits, batch.groups)
        contributions: Tensor = weights * values * batch.trust
        return contributions

    def _walk(self, h: Tensor, z: Tensor, by_length: list[tuple[Tensor, Tensor]]) -> Tensor:
        """All lengths in one pass of the GRU, whose cost for a lone question is in its calls."""
        concepts, steps = (_by_place(groups) for groups in zip(*by_length, strict=True))
        # No relation leads to a path's first concept.
        relations = F.pad(z.index_select(0, torch.cat(steps)), (0, 0, len(concepts[0]), 0))
        rows = torch.cat([relations, h.index_select(0, torch.cat(concepts))], 1)
        sizes = torch.tensor(list(map(len, concepts)))
        return self.gru.read(PackedSequence(rows, sizes)).flip(0)


def _by_place(groups: tuple[Tensor, ...]) -> list[Tensor]:
    """From [places, paths] for each length to the paths that have each place, last path first."""
    columns = [group.unbind() for group in groups]
    return [
        torch.cat([column[place] for column in columns if place < len(column)]).flip(0)
        for place in range(len(columns[-1]))
    ]

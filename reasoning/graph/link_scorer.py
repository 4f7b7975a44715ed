"""Scoring paths through general knowledge: CompGCN, a BiGRU over each path, and attention."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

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
        relevance = scale * (names @ questions.T)[batch.concepts, owners, None]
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

        intents, steps_z, rows = self.intent(scale * questions), z.view(-1, WIDTH), []
        for concepts, steps in batch.by_length:
            walk = F.embedding(steps, steps_z)
            start, end = vectors.index_select(0, concepts[0]), vectors.index_select(0, concepts[-1])
            span = scale * torch.linalg.vecdot(start, end)[:, None]
            sought = intents.index_select(0, owners[concepts[0]]) * walk[-1]
            length = torch.full_like(span, len(steps) - 2)
            rows.append(
                torch.cat([self.gru(F.embedding(concepts, h), walk), sought, span, length], 1)
            )
        path_owners = owners[torch.cat([concepts[0] for concepts, _ in batch.by_length])]
        said = scale * (names @ questions.T)[batch.statements, path_owners, None]
        logits, values = self.head(torch.cat([torch.cat(rows), batch.path_values, said], 1)).T
        weights, _ = attend(logits, batch.groups)
        contributions: Tensor = weights * values * batch.trust
        return contributions

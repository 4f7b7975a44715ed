"""The graph model: every path's contribution, and their sum for each choice."""

from torch import Tensor, nn

from reasoning.batching import Batch
from reasoning.graph.link_scorer import LinkScorer
from reasoning.graph.path_reader import PathReader, Reading


class GraphModel(nn.Module):
    """Each path is scored by one of two networks. Neither sees the text model's view."""

    def __init__(self, name_width: int) -> None:
        super().__init__()
        self.links = LinkScorer(name_width)
        self.reader = PathReader(name_width)

    def forward(
        self,
        batch: Batch,
        link_scale: float = 1.0,
        reading: Reading | None = None,
    ) -> Tensor:
        """Contributions, as [paths], in the evidence's order. A `reading` replaces the reader's."""
        contributions = batch.names.new_zeros(len(batch.path_cells))
        if batch.links:
            contributions[batch.links.paths] = link_scale * self.links(batch.names, batch.links)
        if batch.wording:
            reading = reading or self.reader(batch.names, batch.wording)
            contributions[batch.wording.paths] = reading.contributions(batch.wording, self.training)
        return contributions


def choice_sums(contributions: Tensor, batch: Batch) -> Tensor:
    """Graph scores, as [questions, most choices]. A choice without paths has zero."""
    sums = contributions.new_zeros(batch.shape).view(-1)
    return sums.index_add(0, batch.path_cells, contributions).view(batch.shape)

"""Train a small graph network on whypath's subgraphs. It sees relations, and no words.

whypath retrieve train.jsonl --subgraphs train-graphs
whypath retrieve dev.jsonl --subgraphs dev-graphs
python examples/train_gnn.py train-graphs dev-graphs
"""

import argparse

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GINEConv
from torch_geometric.utils import scatter, to_dense_batch

from reasoning.subgraph_dataset import SubgraphDataset


class ChoiceScorer(nn.Module):
    """Passes messages along the facts, both ways, and reads a score off the choice's concepts."""

    def __init__(self, relations: int, width: int = 24, layers: int = 2) -> None:
        super().__init__()
        self.roles = nn.Embedding(
            4, width
        )  # a concept of the question, the choice, both or neither
        self.relations = nn.Embedding(2 * relations, width)  # forward, and backward
        self.layers = nn.ModuleList(
            GINEConv(nn.Sequential(nn.Linear(width, width), nn.LayerNorm(width), nn.ReLU()))
            for _ in range(layers)
        )
        self.score = nn.Linear(width, 1)

    def forward(self, batch: Batch) -> Tensor:
        """Logits of shape [questions, most choices]."""
        x = self.roles(batch.question_mask + 2 * batch.choice_mask)
        edge_index = torch.cat([batch.edge_index, batch.edge_index.flip(0)], dim=1)
        edges = self.relations(torch.cat([2 * batch.edge_type, 2 * batch.edge_type + 1]))
        for layer in self.layers:
            x = x + layer(x, edge_index, edges)
        questions, ends = torch.repeat_interleave(batch.num_choices), batch.choice_mask
        choices = scatter(x[ends], batch.node_choice[ends], dim_size=len(questions), reduce="mean")
        logits: Tensor = to_dense_batch(self.score(choices)[:, 0], questions, -torch.inf)[0]
        return logits


@torch.no_grad()
def accuracy(model: ChoiceScorer, questions: SubgraphDataset) -> float:
    right = sum(int((model(b).argmax(dim=1) == b.y).sum()) for b in DataLoader(questions, 32))
    return right / len(questions)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a small graph network on subgraphs.")
    parser.add_argument("train", help="a folder from `whypath retrieve --subgraphs`")
    parser.add_argument("dev", help="another, from the same knowledge")
    parser.add_argument("--epochs", type=int, default=3)
    arguments = parser.parse_args()
    train, dev = SubgraphDataset(arguments.train), SubgraphDataset(arguments.dev)
    if train.contents.knowledge_version != dev.contents.knowledge_version:
        parser.error("the folders come from different knowledge, so their ids do not agree")
    if min(train[0].y, dev[0].y) < 0:
        parser.error("both folders need labelled questions")

    torch.manual_seed(0)
    model = ChoiceScorer(len(train.contents.relations))
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-3)
    for epoch in range(1, arguments.epochs + 1):
        for batch in DataLoader(train, batch_size=16, shuffle=True):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(batch), batch.y).backward()
            optimizer.step()
        print(f"Epoch {epoch}: dev accuracy {accuracy(model, dev):.1%}", flush=True)


if __name__ == "__main__":
    main()

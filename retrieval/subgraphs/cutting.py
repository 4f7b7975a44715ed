"""From a question's evidence to one induced subgraph for each choice."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from kgstore.paths import Numbers
from kgstore.store import Graph
from retrieval.evidence import Evidence


@dataclass(frozen=True)
class ChoiceGraph:
    """Some concepts, and every fact between them."""

    concept_id: Numbers  # [nodes]
    question_mask: NDArray[np.bool_]  # [nodes]
    choice_mask: NDArray[np.bool_]  # [nodes]
    edge_index: NDArray[np.uint16]  # [facts, 2]: the head and the tail, as positions in the nodes
    edge_type: Numbers  # [facts]
    edge_weight: NDArray[np.float32]  # [facts]
    linked: bool  # it holds a whole path from the question to the choice
    cut: bool  # the budget left some concepts out


class Cutter:
    """A concept's id is its row in `concepts`, and a relation's is its place in `relations`."""

    def __init__(self, graph: Graph, max_nodes: int) -> None:
        self._adjacency, self._max_nodes = graph.adjacency(), max_nodes
        self.concepts, self.relations = graph.concepts(), self._adjacency.relations
        self._ids = {key: number for number, key in enumerate(self.concepts["key"].to_list())}

    def cut(self, evidence: Evidence) -> list[ChoiceGraph]:
        """A graph for each choice, in input order. The evidence may use only stored facts.

        The budget goes to the choice's concepts, then to the question's, and then to those on
        the paths between them, cheapest path first.
        """
        subgraph = evidence.subgraph
        order = subgraph.costs.argsort(kind="stable")
        ids = np.array([*(self._ids[concept.key] for concept in subgraph.concepts), -1])
        paths, owners = ids[subgraph.path_concepts[order]], evidence.path_choices[order]
        starts = [self._ids[concept.key] for concept in evidence.grounding.concepts]
        graphs = [
            self._graph(starts, [self._ids[c.key] for c in choice.concepts], paths[owners == slot])
            for slot, choice in enumerate(evidence.choice_groundings)
        ]
        return [graphs[slot] for slot in evidence.question.slots]

    def _graph(self, starts: list[int], ends: list[int], paths: NDArray[np.int64]) -> ChoiceGraph:
        wanted = dict.fromkeys([*ends, *starts, *paths[paths >= 0].tolist()])
        nodes = list(islice(wanted, self._max_nodes))
        concepts, held = np.array(nodes, np.int32), {*nodes, -1}
        facts, edge_index = self._adjacency.induced(concepts)
        return ChoiceGraph(
            concept_id=concepts,
            question_mask=np.array([node in starts for node in nodes], np.bool_),
            choice_mask=np.arange(len(nodes)) < len(ends),
            edge_index=edge_index.astype(np.uint16),
            edge_type=self._adjacency.fact_relations[facts],
            edge_weight=self._adjacency.weights[facts].astype(np.float32),
            linked=any(map(held.issuperset, paths.tolist())),
            cut=len(wanted) > len(nodes),
        )

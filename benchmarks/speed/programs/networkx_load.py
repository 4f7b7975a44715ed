"""Read a tab-separated file into a NetworkX graph, as the peers do. Nothing is cleaned or saved."""

import networkx as nx
from xopen import xopen

from benchmarks.speed.programs import run


def main(path, head, relation, tail):
    graph = nx.MultiDiGraph()
    with xopen(path, encoding="utf-8") as lines:
        for cells in (line.split("\t") for line in lines):
            graph.add_edge(cells[head], cells[tail], relation=cells[relation])
    return len(graph)


run(main)

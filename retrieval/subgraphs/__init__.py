"""Each choice's subgraph as arrays, for people who train a graph network of their own."""

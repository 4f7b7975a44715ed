"""Simple models that a graph network must beat before its gain means anything."""

"""Algorithms that give the nodes and edges of a scene their positions."""

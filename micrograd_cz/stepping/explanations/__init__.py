"""Answers about one number of a graph: why a gradient is so, and what a change would do."""

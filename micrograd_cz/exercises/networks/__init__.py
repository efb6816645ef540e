"""Exercises on the backpropagation in a network."""

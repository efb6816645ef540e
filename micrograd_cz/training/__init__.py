"""Gradient descent. `loop.py` has `train`, which draws on the other modules."""

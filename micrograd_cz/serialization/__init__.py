"""Saving and loading networks, and exchanging their weights with PyTorch."""

from .archive import load, save
from .state_dicts import from_state_dict, to_state_dict

__all__ = ["from_state_dict", "load", "save", "to_state_dict"]

"""Formulas and numbers as people type them, turned into graphs. Nothing is run as Python."""

from .parser import build_graph, find_variables, parse_assignments, parse_constant

__all__ = ["build_graph", "find_variables", "parse_assignments", "parse_constant"]

"""Gradient checks: finite differences, the catalog of mistakes, and their reports."""

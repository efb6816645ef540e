"""Geometry to files."""

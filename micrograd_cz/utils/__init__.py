"""Helpers that know nothing of autodiff: validation, formatting, files, progress."""

"""The check of a student's own `Value` class."""

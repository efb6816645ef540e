"""Exercises and exams: generation, sheets, storage and grading."""

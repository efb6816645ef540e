"""Exercises: generation, grading and Moodle questions."""

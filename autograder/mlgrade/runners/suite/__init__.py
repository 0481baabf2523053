"""Grades with an existing gradescope-utils suite. Each of its tests is a question."""

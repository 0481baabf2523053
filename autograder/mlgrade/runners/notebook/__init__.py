"""Runs the tests of an nbgrader or otter notebook, each at its place among the cells."""

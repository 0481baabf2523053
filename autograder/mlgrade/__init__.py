"""An autograder that names the student's mistake."""

__version__ = "0.1.0"

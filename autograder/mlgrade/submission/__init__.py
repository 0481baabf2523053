"""Finds, reads and salvages a student's work. It parses and compiles, and never runs anything."""

from mlgrade.submission.files import Files, gather, read_files
from mlgrade.submission.matching import Submission, Wanted, find

__all__ = ["Files", "Submission", "Wanted", "find", "gather", "read_files"]

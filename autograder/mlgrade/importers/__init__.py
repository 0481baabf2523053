"""Turns what was written for another tool into an assignment's folder."""

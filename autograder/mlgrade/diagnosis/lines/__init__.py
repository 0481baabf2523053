"""Finds the line of the student's at which a question goes wrong. Start at `search`."""

"""Runs the checks, awards the points and names the mistake."""

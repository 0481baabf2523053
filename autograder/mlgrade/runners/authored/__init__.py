"""Grades with the questions and checks of checks.py."""

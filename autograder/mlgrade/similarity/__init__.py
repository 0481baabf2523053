"""Finds submissions that are more alike than chance explains. It never touches a grade."""

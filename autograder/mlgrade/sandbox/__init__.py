"""Runs student code in confined worker processes, and brings back data alone."""

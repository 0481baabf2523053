"""Reference solutions for the mlgrade course: one module for each assignment."""

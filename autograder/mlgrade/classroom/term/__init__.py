"""A term: the results of several assignments, made into one total for each student."""

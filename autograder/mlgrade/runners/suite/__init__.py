"""Existing pytest and unittest suites, each test run apart from the student's code or beside it."""

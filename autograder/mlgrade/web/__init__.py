"""The marking app. It parses a request, calls `classroom`, and shows the result."""

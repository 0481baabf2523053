"""Shares out the time for a submission, so that an endless loop costs only what it broke."""

import time

NEVER = float("inf")


class Deadlines:
    """However long earlier parts hang, each later one keeps half of an even share of the time."""

    def __init__(self, end: float, parts: int) -> None:
        """`end` is by time.monotonic(), and so is each deadline."""
        self._end, self._parts = end, parts
        self._reserve = (end - time.monotonic()) / (2 * parts) if parts and end < NEVER else 0.0

    def after(self, done: int) -> float:
        """When the next part must be over, once `done` parts are."""
        return self._end - self._reserve * max(self._parts - done - 1, 0)

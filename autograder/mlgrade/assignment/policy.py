"""Course policy: the late penalty and the submission limit."""

from msgspec import Struct


class LatePolicy(Struct, frozen=True, forbid_unknown_fields=True):
    percent_per_day: float


class SubmissionLimit(Struct, frozen=True, forbid_unknown_fields=True):
    limit: int
    window_hours: float = 24.0

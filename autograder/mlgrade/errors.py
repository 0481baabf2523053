"""The one error that staff are meant to see."""


class StaffError(Exception):
    """A bad path, setting or authoring file. Commands print its one line and exit with 2."""

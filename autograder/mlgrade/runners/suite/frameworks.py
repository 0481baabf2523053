"""Picks the session for a suite's framework. pytest is imported only by suites that use it."""

from mlgrade.runners.suite.importer import Importer
from mlgrade.runners.suite.records import Layout
from mlgrade.runners.suite.session import Pace, Session
from mlgrade.runners.suite.with_unittest import UnittestSession


def open_session(layout: Layout, importer: Importer, pace: Pace) -> Session:
    """A session in which nothing has been collected yet."""
    if layout.framework == "unittest":
        return UnittestSession(layout, importer, pace)
    from mlgrade.runners.suite.with_pytest import PytestSession

    return PytestSession(layout, importer, pace)

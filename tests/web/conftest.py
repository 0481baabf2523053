import shutil

import pytest

from mlgrade.web.app import create_app
from support.marking import TOKEN, Class, Marker


@pytest.fixture(scope="session")
def graded_once(tmp_path_factory):
    made = Class(tmp_path_factory.mktemp("marking") / "course")
    made.grade()
    shutil.copytree(made.folder, made.folder.with_name("pristine"))
    return made


@pytest.fixture
def course(graded_once):
    """The class as grade-class left it, in the same place, so that a run regrades nobody."""
    shutil.rmtree(graded_once.folder)
    shutil.copytree(graded_once.folder.with_name("pristine"), graded_once.folder)
    return graded_once


@pytest.fixture
def app(course):
    return create_app(course.out, TOKEN)


@pytest.fixture
def maya(app):
    return Marker(app, "Maya")


@pytest.fixture
def noor(app):
    return Marker(app, "Noor")

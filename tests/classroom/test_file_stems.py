"""Students' ids as the names of files."""

from hypothesis import given
from hypothesis import strategies as st

from mlgrade.classroom.people import file_stems, fold


def test_ordinary_ids_are_their_own_file_stems():
    ids = ["00123", "Ada", "ada.b+ml@example.edu", "Zoë O'Sample", "bo (2)"]
    assert file_stems(ids) == {name: name for name in ids}


@given(st.sets(st.text(max_size=300) | st.sampled_from(["a", "A", "..", "a/b", "a_b", "NUL"])))
def test_file_stems_are_short_single_names_that_differ_in_more_than_case(ids):
    stems = list(file_stems(ids).values())
    assert len({fold(stem) for stem in stems}) == len(ids)
    for stem in stems:
        assert 0 < len(stem.encode()) < 200
        assert not set(stem) & set("/\\:\0") and stem[0] != "." and stem != "NUL"

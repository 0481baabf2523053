import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlgrade.text import decode

TEXT = "# naïve “loss” – 5 €\nx = 1\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
def test_every_way_of_saving_gives_the_same_text(encoding, newline):
    assert decode(TEXT.replace("\n", newline).encode(encoding)) == TEXT


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_is_dropped(encoding):
    assert decode(f"\ufeff{TEXT}".encode(encoding)) == TEXT


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff")))
def test_utf8_is_never_taken_for_anything_else(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("line", ["# coding: ascii", '<?xml version="1.0" encoding="koi8-r"?>'])
def test_what_a_file_says_of_its_encoding_is_ignored(encoding, line):
    text = f"{line}\n# café\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "потери"), ("shift_jis", "損失、表")])
def test_code_with_comments_in_another_encoding_still_runs(encoding, word):
    exec(decode(f"# coding: {encoding}\nx = 1  # {word}\ny = 2\n".encode(encoding)), names := {})
    assert (names["x"], names["y"]) == (1, 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_empty_file_is_read_without_a_warning(encoding, caplog):
    assert decode("".encode(encoding)) == ""
    assert not caplog.records


@given(st.binary())
def test_any_bytes_give_text_that_can_be_written_out(data):
    assert b"\r" not in decode(data).encode("utf-8")

import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlgrade.text import decode

TEXT = "# naïve “loss” – 5 €\nx = 1\n"
WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32", *WIDE])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
def test_every_way_of_saving_gives_the_same_text(encoding, newline):
    assert decode(TEXT.replace("\n", newline).encode(encoding)) == TEXT


@pytest.mark.parametrize("encoding", WIDE)
def test_a_byte_order_mark_is_dropped(encoding):
    assert decode(f"\ufeff{TEXT}".encode(encoding)) == TEXT


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "потери"), ("shift_jis", "損失")])
def test_a_coding_line_is_followed(encoding, word):
    text = f"#!/usr/bin/python\n# -*- coding: {encoding} -*-\n# {word}\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("declared", ["ascii", "utf-8", "nonsense", "hex", "utf-16", "idna"])
def test_a_wrong_coding_line_is_ignored(declared):
    text = f"# coding: {declared}\n# café\n"
    assert decode(text.encode("cp1252")) == text


def test_a_file_in_two_encodings_keeps_both_parts():
    assert decode(codecs.BOM_UTF8 + "λ ".encode() + "é".encode("cp1252")) == "λ é"


@given(st.binary())
def test_any_bytes_give_text_that_can_be_written_out(data):
    assert b"\r" not in decode(data).encode("utf-8")

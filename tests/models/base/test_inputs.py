import pytest

from models.base import inputs
from models.base.errors import BadInput


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        (None, None),
        (" \n\x00", None),
        ("  Two \t\r\n words ", "Two words"),
        ("Two\rwords", "Two words"),
        ("N\x00U\ud800L", "NUL"),
        pytest.param(f" {'é' * 255} ", "é" * 255, id="longest"),
    ],
)
def test_line_is_folded(typed, kept):
    assert inputs.line("title", typed) == kept


def test_refusals_name_the_field_and_the_limit():
    with pytest.raises(BadInput, match="title is 256 characters long; the limit is 255"):
        inputs.line("title", "t" * 256)
    with pytest.raises(BadInput, match="name must not be blank"):
        inputs.name("name", "\x00 ")
    with pytest.raises(BadInput, match="first must be from 1 to 200, not 201"):
        inputs.within("first", 201, 1, 200)


@pytest.mark.parametrize(
    ("text", "number"),
    [("7", 7), (str(2**63 - 1), 2**63 - 1), (str(2**63), 0), ("-7", 0), ("²", 0), ("", 0)],
)
def test_only_a_64_bit_number_is_an_id(text, number):
    assert inputs.row_id(text) == number

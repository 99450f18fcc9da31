import pytest
from hypothesis import given
from hypothesis import strategies as st

from api.greader import names
from models.base.errors import BadInput
from tests.api.greader.protocol import ITEM


@given(st.integers(1, 10**15 - 1))
def test_three_spellings_of_an_id_agree(number):
    spellings = [str(number), f"{number:016x}", f"{number:016X}", names.item_id(number)]
    assert {names.article_id(text) for text in spellings} == {number}


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("10", 10),
        ("0000000000000010", 16),
        ("1000000000000000", 2**60),
        ("1f", 31),
        (ITEM + "10", 16),
        (ITEM + "f" * 16, 0),
        ("-355", 0),
        ("9" * 19, 0),
    ],
)
def test_digits_are_told_from_hex(text, number):
    assert names.article_id(text) == number


@pytest.mark.parametrize("text", ["", ITEM, "0x10", "1_0", "١٢", "1" * 5000, ITEM + "-1"], ids=len)
def test_malformed_id_is_refused(text):
    with pytest.raises(BadInput, match="i must be a decimal ID"):
        names.article_id(text)

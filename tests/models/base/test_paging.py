from base64 import urlsafe_b64encode
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.base.errors import BadInput
from models.base.paging import Keyset
from models.base.text.characters import storable

KEYS = Keyset("things", (datetime, str, int), lambda row: row)


@settings(max_examples=50)
@given(st.datetimes(timezones=st.just(UTC)), st.text().map(storable), st.integers(0, 2**63 - 1))
def test_cursor_gives_back_its_key(time, text, number):
    assert KEYS.read(KEYS.cursor_of((time, text, number))) == (time, text, number)


FORGED = [
    "7",
    "[]",
    '["others",0,"a",1]',
    '["things",0,"a"]',
    '["things",0,"a",1,1]',
    '["things","0","a",1]',
    '["things",0,"a",true]',
    '["things",0,"a",1.5]',
    '["things",0,"a",9223372036854775808]',
    '["things",9223372036854775807,"a",1]',
    '["things",0,"\\u0000",1]',
    '["things",0,"\\ud800",1]',
    "[" * 5000,
]


@pytest.mark.parametrize(
    "cursor",
    ["", "a", "é", "!!!!", *(urlsafe_b64encode(text.encode()).decode() for text in FORGED)],
    ids=lambda cursor: cursor[:60],
)
def test_broken_cursor_is_refused(cursor):
    with pytest.raises(BadInput, match=r"^after is not a cursor"):
        KEYS.read(cursor)

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fetcher.http import headers
from tests.support.loom import START

NOON, ONE = "Tue, 10 Mar 2026 12:00:00 GMT", "Tue, 10 Mar 2026 13:00:00 GMT"


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        (" 120 ", 120),
        (ONE, 3600),
        ("Tuesday, 10-Mar-26 13:00:00 GMT", 3600),
        ("Tue Mar 10 13:00:00 2026", 3600),
        ("Tue, 10 Mar 2026 15:00:00 +0200", 3600),
        ("9" * 5000, headers.YEAR),
        ("Fri, 31 Dec 9999 23:59:59 GMT", headers.YEAR),
        *((text, None) for text in (NOON, "", "0", "-5", "soon", "²", "Tue, 31 Feb 2026 13:00")),
    ],
    ids=lambda value: str(value)[:32],
)
def test_retry_after(text, seconds):
    assert headers.retry_after({"Retry-After": text}, START) == seconds


def test_dates_are_read_by_the_servers_own_clock():
    skewed = {"Date": "Mon, 01 Jan 2001 00:00:00 GMT"}
    later = "Mon, 01 Jan 2001 00:02:00 GMT"
    assert headers.retry_after({**skewed, "Retry-After": later}, START) == 120
    assert headers.fresh_for({**skewed, "Expires": later}, START) == 120


@pytest.mark.parametrize(
    ("given_headers", "seconds"),
    [
        ({}, None),
        ({"Cache-Control": "public"}, None),
        ({"Cache-Control": "s-maxage=600"}, None),
        ({"Cache-Control": 'Public,MAX-AGE="600"'}, 600),
        ({"Cache-Control": "max-age=600", "Age": "100"}, 500),
        ({"Cache-Control": "max-age=600", "Age": "900"}, 0),
        ({"Cache-Control": "max-age=600", "Expires": ONE}, 600),
        ({"Cache-Control": "max-age=600, no-cache"}, 0),
        ({"Cache-Control": 'max-age=600, no-cache="Set-Cookie"'}, 600),
        ({"Cache-Control": "no-store", "Expires": ONE}, 0),
        ({"Expires": ONE}, 3600),
        ({"Expires": "-1"}, 0),
    ],
)
def test_cache_hints(given_headers, seconds):
    assert headers.fresh_for(given_headers, START) == seconds


@pytest.mark.parametrize(
    ("value", "kept"),
    [(' W/"a b" ', 'W/"a b"'), ("", None), ('"a\0"', None), ("a\r\n b", None), ("a" * 2000, None)],
    ids=["plain", "empty", "nul", "folded", "long"],
)
def test_only_a_validator_that_can_be_sent_back_is_kept(value, kept):
    assert headers.validator({"ETag": value}, "ETag") == kept


WORDS = [*ONE.split(), "max-age=", "0001", "9" * 30, "+9999", "-0000", "-", ":", ",", "1.2.3", "²"]
JUNK = st.text() | st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join)


@given(
    st.dictionaries(
        st.sampled_from(["Retry-After", "Date", "Expires", "Cache-Control", "Age"]), JUNK
    )
)
def test_any_header_gives_a_bounded_wait(junk):
    assert 0 < (headers.retry_after(junk, START) or 1) <= headers.YEAR
    assert 0 <= (headers.fresh_for(junk, START) or 0) <= headers.YEAR

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.base import urls
from models.base.errors import BadInput


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("example.com", "https://example.com/"),
        (" \texample.com/Feed\n", "https://example.com/Feed"),
        ("//example.com/feed", "https://example.com/feed"),
        ("example.com:8080/feed", "https://example.com:8080/feed"),
        ("localhost:8080", "https://localhost:8080/"),
        ("name:secret@example.com/feed", "https://name:secret@example.com/feed"),
        ("example.com/?from=http://example.org", "https://example.com/?from=http://example.org"),
        ("feed://example.com/feed", "http://example.com/feed"),
        ("FEED:https://example.com/feed", "https://example.com/feed"),
        ("feed://https://example.com/feed", "https://example.com/feed"),
        ("example.com/feed:https://example.org", "https://example.com/feed:https://example.org"),
        ("https://example.com/?u=feed://example.org", "https://example.com/?u=feed://example.org"),
        ("HTTP://EXAMPLE.com.:80/feed#top", "http://example.com/feed"),
        ("https://example.com:443?", "https://example.com/"),
        ("http://example.com:443/", "http://example.com:443/"),
        ("https://example.com/a/./b/../c", "https://example.com/a/c"),
        ("https://example.com/%7eme/%2f/100%", "https://example.com/~me/%2F/100%25"),
        ("https://I❤️.example/", "https://xn--i-7iq.example/"),
        ("https://bücher.💩.example./", "https://xn--bcher-kva.xn--ls8h.example/"),
        ("https://Bücher.example/ö ü", "https://xn--bcher-kva.example/%C3%B6%20%C3%BC"),
        ("https://example.com/?b=2&a=1", "https://example.com/?b=2&a=1"),
        ("http://[2001:DB8:0::1]:81", "http://[2001:db8::1]:81/"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
    ],
)
def test_typed_url_is_understood(typed, meant):
    assert urls.normalise(typed) == urls.normalise(meant) == meant


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("  ", "blank"),
        ("ftp://example.com/", "http:// or https://"),
        ("ftp://name@example.com/", "http:// or https://"),
        ("file:///feed.xml", "http:// or https://"),
        ("javascript:alert(1)", "http:// or https://"),
        ("mailto:desk@example.com", "http:// or https://"),
        ("https://", "host name"),
        ("/feed.xml", "host name"),
        ("two words", "host name"),
        ("https://example..com/", "host name"),
        ("https://example.com:99999/", "host or port"),
        ("https://[::1/", "host or port"),
        ("https://example.com/a\r\nHost: b", "control character"),
        ("https://example.com/\ud800", "control character"),
        pytest.param("https://example.com/" + "a" * 2029, "too long", id="long"),
        pytest.param("https://example.com/" + "ö" * 400, "too long", id="long once escaped"),
    ],
)
def test_bad_url_is_refused_with_its_cause(typed, words):
    with pytest.raises(BadInput, match=f"^url .*{words}"):
        urls.normalise(typed)


PIECES = [*"/:@?#%.[]\\ ", "..", "%2e", "%25", "http://", "feed:", "example.com", "80", "::1", "ß"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=8).map("".join))
def test_any_text_is_refused_or_gets_a_spelling_that_stays(text):
    for typed in (text, f"example.com/{text}", f"https://{text}@example.com"):
        try:
            url = urls.normalise(typed)
        except BadInput:
            continue
        assert url.isascii()
        assert urls.normalise(url) == url


def test_shown_forms_leave_out_secrets():
    url = "https://name:secret@example.com:8443/path?key=secret"
    assert urls.without_userinfo(url) == "https://example.com:8443/path?key=secret"
    assert urls.for_admins(url) == "https://example.com:8443/path"
    assert urls.origin_of(url) == "https://example.com:8443"

import pytest

from fetcher.http import redirects
from fetcher.http.messages import Reply, Request
from models.sources.failures import Failure


@pytest.mark.parametrize(
    ("current", "link", "expected"),
    [
        ("https://me:pw@a.test/x", "y?z#top", "https://me:pw@a.test/y?z"),
        ("https://me:pw@a.test/x", "https://A.test:443/y", "https://me:pw@a.test/y"),
        ("http://me:pw@a.test/x", "https://a.test/x", "https://me:pw@a.test/x"),
        ("https://me:pw@a.test/x", "http://a.test/x", "http://a.test/x"),
        ("https://me:pw@a.test/x", "//b.test/x", "https://b.test/x"),
        ("https://me:pw@a.test/x", "//www.a.test/x", "https://www.a.test/x"),
        ("https://me:pw@a.test/x", "//a.test:8443/x", "https://a.test:8443/x"),
        ("https://me:pw@a.test/x", "//you@a.test/x", "https://you@a.test/x"),
    ],
)
def test_credentials_stay_on_their_server_and_keep_their_tls(current, link, expected):
    assert redirects.next_url(current, link) == expected


def test_hops_share_one_timeout():
    flow = redirects.follow(Request("https://a.test/", {}, 30, 1000))
    hop = Reply(302, {"Location": "/next"}, seconds=12)
    assert [next(flow).timeout, flow.send(hop).timeout, flow.send(hop).timeout] == [30, 18, 6]


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
@pytest.mark.parametrize("place", ["//b.test/", "//a.test:8443/", "http://a.test/"])
def test_a_body_stays_on_its_server_and_keeps_its_tls(status, place):
    flow = redirects.follow(Request("https://a.test/", {}, 30, 1000, body=b"secret"))
    next(flow)
    assert flow.send(Reply(status, {"Location": "/next"})).body == b"secret"
    with pytest.raises(Failure) as refused:
        flow.send(Reply(status, {"Location": place}))
    assert "another server" in refused.value.message

from ipaddress import ip_network

import pytest

from fetcher.http.addresses import may_connect
from models.base import urls
from tests.support.origin import rss

IPV4 = """0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16
    172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15
    198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4"""
IPV6 = """::/128 ::1/128 ::/96 ::ffff:0:0:0/96 64:ff9b:1::/48 100::/64 2001::/32 2001:2::/48
    2001:10::/28 2001:db8::/32 2002::/16 3fff::/20 5f00::/16 fc00::/7 fe80::/10 fec0::/10
    ff00::/8"""
PUBLIC = """1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0
    169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 192.167.255.255 192.169.0.0
    198.17.255.255 198.20.0.0 223.255.255.255 2001:200:: 2001:db9:: 2003:: 2a00::1
    ::ffff:11.0.0.1 64:ff9b::11.0.0.1"""


@pytest.mark.parametrize("network", [*IPV4.split(), *IPV6.split()])
def test_both_ends_of_each_special_range_are_refused(network):
    network = ip_network(network)
    assert not may_connect(str(network[0]))
    assert not may_connect(str(network[-1]))


@pytest.mark.parametrize("prefix", ["::ffff:", "64:ff9b::"])
def test_ipv4_inside_ipv6_is_judged_as_ipv4(prefix):
    assert [one for one in IPV4.split() if may_connect(f"{prefix}{ip_network(one)[0]}")] == []


def test_neighbours_of_the_special_ranges_are_public():
    assert [one for one in PUBLIC.split() if not may_connect(one)] == []


@pytest.mark.parametrize(
    "host",
    [
        *("167772161", "0xa000001", "012.0.0.1", "10.1", "0xA.0.1", "10.0.0.1.", "%31%30.0.0.1"),
        *("１０.０.０.１", "10。0。0。1", "0", "[::FFFF:A00:1]", "[0:0:0:0:0:ffff:10.0.0.1]"),
        *("[fe80::1%25eth0]", "[0000::0001]", "public.example@10.0.0.1"),
    ],
)
def test_no_spelling_hides_a_private_address(host):
    assert not may_connect(urls.host_of(urls.normalise(f"http://{host}/")))


@pytest.mark.parametrize(
    ("address", "passes"),
    [
        ("10.1.2.3", True),
        ("::ffff:10.1.2.3", True),
        ("fd00::1%3", True),
        ("10.2.0.0", False),
        ("fe80::1%3", False),
        ("11.0.0.1", True),
    ],
)
def test_allowed_networks_open_only_themselves(address, passes):
    assert may_connect(address, [ip_network("10.1.0.0/16"), ip_network("fd00::/8")]) is passes


def test_loopback_server_gets_no_request_by_default(loom, reader, origin):
    loom.configure(allowed_networks="")
    hosts = ["127.0.0.1", "2130706433", "0x7f.1", "localhost", "[::ffff:127.0.0.1]"]
    for n, host in enumerate(hosts):
        origin.put(f"/{n}", rss("One"))
        reader.add(f"http://{host}:{origin.port}/{n}")
    loom.work()
    feeds = reader.feeds()
    assert [(f["status"], f["error"]["code"]) for f in feeds] == [("BROKEN", "PRIVATE_ADDRESS")] * 5
    assert "FEEDLOOM_ALLOWED_NETWORKS" in feeds[0]["error"]["message"]
    assert origin.seen == []


def test_each_hop_meets_the_guard(loom, reader, origin, elsewhere):
    loom.configure(allowed_networks="127.0.0.1/32")
    feed_id = reader.add(origin.redirect("/feed", 302, elsewhere.put("/feed", rss("One"))))
    loom.work()
    assert reader.feed(feed_id)["error"]["code"] == "PRIVATE_ADDRESS"
    assert (origin.paths, elsewhere.paths) == (["/feed"], [])

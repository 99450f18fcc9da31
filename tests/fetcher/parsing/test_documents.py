import pickle
import subprocess
import sys

import pytest

from fetcher.parsing import NotAFeed, OverLimit, read_document
from tests.fetcher.parsing.feeds import URL, article, articles, atom, json_feed, rss

ONE = rss("<title>Weir</title>")


def read(feed, url=URL):
    return read_document(feed.encode(), url)


@pytest.mark.parametrize(
    "feed",
    [
        rss(head="<link>/</link><description>&lt;p>All &lt;b>news&lt;/b></description>"),
        atom(head='<link rel="self" href="f"/><link href="/"/><subtitle>All\n news</subtitle>'),
        json_feed(home_page_url="/", description="All news"),
    ],
)
def test_feed_without_items_still_describes_itself(feed):
    document = read(feed)
    assert (document.title, document.description) == ("Mill", "All news")
    assert (document.site_url, document.items) == ("https://mill.example/", ())


@pytest.mark.parametrize(
    ("ttl", "minutes"), [(" 90 ", 90), ("0", None), ("-5", None), ("1h", None), ("9" * 5000, None)]
)
def test_ttl_is_a_positive_number_of_minutes(ttl, minutes):
    assert read(rss(head=f"<ttl>{ttl}</ttl>")).ttl_minutes == minutes


@pytest.mark.parametrize(
    "feed",
    [
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
        'xmlns="http://purl.org/rss/1.0/"><channel/><item><title>Weir</title></item></r:RDF>',
        "<rdf:RDF><channel/><item><title>Weir</title></item></rdf:RDF>",
        '<rss xmlns="urn:own"><channel><item><title>Weir</title></item></channel></rss>',
        "<RSS><Channel><ITEM><Title>Weir</Title></ITEM></Channel></RSS>",
        "<rss><channel><items><item><title>Weir</title></item></items></channel></rss>",
        "<feed><entry><title>Weir</title></entry></feed>",
        '<a:feed xmlns:a="http://www.w3.org/2005/Atom">'
        "<a:entry><a:title>Weir</a:title></a:entry></a:feed>",
        '<feed xmlns="http://purl.org/atom/ns#"><entry>'
        '<title mode="base64" type="text/plain">V2Vpcg==</title></entry></feed>',
        f'<br /><b>Warning</b>: headers sent<br />\n<?xml version="1.0"?>{ONE}<!-- 0.2 s --><p>',
        f"<!-- <rss> --><html><body>{ONE}</body></html>",
        f"[notice] cache miss\n{ONE}\0\0",
        ONE + rss("<title>A second copy</title>"),
        rss("<title>Weir</title><description><![CDATA[End with </rss>]]></description>"),
        '<!DOCTYPE rss [<!ENTITY a "ei"><!ENTITY b "W&a;r">]>' + rss("<title>&b;</title>"),
        f"<b>Notice</b>: {json_feed({'title': 'Weir'})}<!-- cached -->",
        '{"items": [{"title": "Weir", "content_text": "raw\nbreak, ]",},],}',
        ONE.removesuffix("</rss>"),
        ONE.replace("</rss>", "</RSS>"),
        rss("<!-- </rss> --><title>Weir</title>", head="<!-- x -->"),
        "<rss><x><item><title>Weir</title><y><item><title>In</title></item></y></item></x></rss>",
        '{"version": "1.1", "title": "Mill", "items": [{"title": "Weir"}]}',
        '{"items": {"3": {"title": "Weir", "content_text": "a"}}}',
        r"""{"items": [{"title": "Weir", "content_text": "It\'s in C:\mill\\"}]}""",
        f'Notice {{"items": [{{"title": "Weir"}}]{" " * 2000}, "version": "http://jsonfeed.org"}}',
        json_feed(None, 7, {"title": "Weir", "url": [], "authors": 1.5, "attachments": [0]}),
    ],
)
def test_feed_is_found_in_any_dialect_and_amid_junk(feed):
    assert article(feed).title == "Weir"


@pytest.mark.parametrize(
    ("body", "cause", "is_web_page"),
    [
        (" \n", "empty", False),
        ("Too many requests", "not RSS", False),
        ("/etc/hostname", "not RSS", False),
        ("<urlset><url/></urlset>", "not RSS", False),
        ("<opml><body/></opml>", "OPML", False),
        ("<rss></rss>", "no channel", False),
        ("<!DOCTYPE html><html><body>Moved</body></html>", "web page", True),
        ("<h1>Not found</h1>", "web page", True),
        ("<!doctype html><p>Start it with <rss version='2.0'>", "web page", True),
        ("<!doctype html><body><feed class='posts'><p>A</p></feed>", "web page", True),
        ('{"status": 404, "message": "Not found"}', "not a JSON Feed", False),
        ('{"items": [{"id": 1, "price": 2}]}', "not a JSON Feed", False),
        ("[]", "not a JSON Feed", False),
        ('{"items": nonsense}', "not valid JSON", False),
        (ONE[:-3], "cut off", False),
        (rss("<title>A</title>", "<title>B</title>")[:-30], "cut off", False),
        (rss("<description><![CDATA[</rss>]]></description>")[:-10], "cut off", False),
        (atom("<title>A</title>").removesuffix("</feed>"), "cut off", False),
        (json_feed({"title": "A"})[:-2], "cut off", False),
    ],
)
def test_what_is_no_feed_is_refused_with_its_cause(body, cause, is_web_page):
    with pytest.raises(NotAFeed, match=cause) as refusal:
        read(body)
    assert refusal.value.is_web_page is is_web_page


def entities(*values):
    return f"<!DOCTYPE rss [{''.join(f'<!ENTITY e{n} {v!r}>' for n, v in enumerate(values))}]>"


OVER_LIMITS = {
    "10,000 items": [
        rss(*[""] * 10_001),
        rss(*["<b>"] * 10_001),
        atom(*[""] * 10_001),
        json_feed(*[{}] * 10_001),
    ],
    "nest": [
        rss("<a>" * 300 + "</a>" * 300),
        rss("<a>" * 5000 + "</a>" * 5000),
        '{"items":' + "[" * 100_000,
    ],
    "entities": [
        entities("ha", *[f"&e{n};" * 10 for n in range(10)]) + rss("<title>&e10;</title>"),
        entities("a" * 10_000) + rss(f"<title>{'&e0;' * 1000}</title>"),
    ],
    "namespace": [rss(f"<a xmlns={quote}{'a' * 3000}{quote}/>") for quote in ("'", '"', "")],
    "1,500,000": [rss("<a/>" * 1_500_000), '{"items":[' + "0," * 1_500_000 + "0]}"],
}


@pytest.mark.parametrize("cause", OVER_LIMITS)
def test_feed_past_a_limit_is_refused(cause):
    for feed in OVER_LIMITS[cause]:
        with pytest.raises(OverLimit, match=cause):
            read(feed)


def test_feed_at_the_item_limit_is_read():
    assert len(read(rss(*(f"<guid>{n}</guid>" for n in range(10_000)))).items) == 10_000


@pytest.mark.parametrize("fault", ["", "&", "<b>"])
def test_external_entities_and_dtds_are_not_loaded(tmp_path, fault):
    (tmp_path / "secret").write_text("hush")
    (tmp_path / "dtd").write_text('<!ENTITY b "hush">')
    prolog = f'<!DOCTYPE rss SYSTEM "{tmp_path}/dtd" [<!ENTITY a SYSTEM "{tmp_path}/secret">]>'
    assert article(prolog + rss(f"<description>x&a;&b;{fault}</description>")).content[:4] == "x&b;"


def test_exact_repeats_go_but_items_that_share_a_guid_stay():
    first, second = (f"<guid>1</guid><title>{title}</title>" for title in "AB")
    assert [each.title for each in articles(rss(first, second, first))] == ["A", "B"]


def test_raw_hash_changes_with_all_that_shapes_the_article():
    fields = [
        *(f"<{name}>a</{name}>" for name in ("title", "guid", "link", "description", "author")),
        *(f"<{name}>a</{name}>" for name in ("pubDate", "comments", "content:encoded")),
        '<enclosure url="a"/>',
        '<title type="text">a</title>',
        '<description xml:base="/b/">a</description>',
    ]
    documents = [read(rss(field)) for field in fields]
    documents += [read(rss(fields[0]), "https://other.example/")]
    documents += [read(rss(fields[0], head="<dc:creator>Miller</dc:creator>"))]
    assert len({each.items[0].raw_hash for each in documents}) == len(documents)


def test_raw_hash_ignores_neighbours_and_comment_counts():
    busier = rss("<title>New</title>", "<title>Weir</title><slash:comments>4</slash:comments>")
    assert read(busier).items[1].raw_hash == read(ONE).items[0].raw_hash


def test_another_process_gets_the_same_hash_without_loading_feedparser():
    script = (
        "import sys, fetcher.parsing as p, fetcher.parsing.pages;"
        f"print(p.read_document({ONE.encode()}, {URL!r}).items[0].raw_hash,"
        "{'feedparser'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output == f"{read(ONE).items[0].raw_hash} set()\n"


def test_article_can_be_pickled():
    assert pickle.loads(pickle.dumps(article(ONE))) == article(ONE)

import json
from datetime import UTC, datetime, timedelta

import pytest

from fetcher import parsing
from fetcher.parsing.errors import NoList
from fetcher.readers import ListReader
from models.base.selectors import Selectors

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)
SITE = "https://example.com"
TITLES = ["The pier opens again", "Winter fares stay the same", "A second boat joins us"]
EXCERPT = "Crews have spent the whole autumn on it, and the harbour master is content at last."
FURNITURE = """<header><a href="/"><h1>Harbour notes</h1></a><ul class="menu">{menu}</ul></header>
    {main}
    <div class="sidebar"><div class="tag-cloud">{tags}</div></div>
    <div>{pager}</div><footer><ul>{menu}</ul></footer>"""


def page(main, head=""):
    parts = {
        "menu": "".join(
            f'<li><a href="/about/{n}">All about our work {n}</a></li>' for n in range(9)
        ),
        "tags": "".join(f'<a href="/t/{n}">Boats and other things {n}</a> ' for n in range(30)),
        "pager": "".join(f'<a href="/news/page/{n}/">Go to page {n}</a>' for n in range(2, 12)),
    }
    return (
        f"<html><head><title>News</title>{head}</head><body>{FURNITURE.format(main=main, **parts)}"
    )


def each(template, titles=TITLES):
    return "".join(
        template.format(title=title, link=f"/news/post-{n}", n=n, text=EXCERPT)
        for n, title in enumerate(titles, 1)
    )


def lists(html, now=NOW, **selectors):
    reader = ListReader("PAGE", Selectors(**selectors) if selectors else None, now)
    return reader.lists(html if isinstance(html, bytes) else html.encode(), f"{SITE}/news/", "")


def articles(html, **selectors):
    return [parsing.finish(item) for item in lists(html, **selectors)[0].items]


LAYOUTS = {
    "articles": each('<article><h2><a href="{link}">{title}</a></h2><p>{text}</p></article>'),
    "bare list": "<ul>" + each('<li><a href="{link}">{title}</a>') + "</ul>",
    "table": "<table><tr><th>When<th>What"
    + each('<tr><td>2026-01-0{n}<td><a href="{link}">{title}</a><td><a href="/tag/x">Boats</a>')
    + "</table>",
    "a table that sorts": '<table><tr><th><a href="?by=day">When</a><th><a href="?by=name">What</a>'
    + each('<tr><td>2026-01-0{n}<td><a href="{link}">{title}</a>')
    + "</table>",
    "links with one label": "<table>"
    + each('<tr><td>2026-01-0{n}<td>{title}<td><a href="{link}">Last ned</a>')
    + "</table>",
    "a byline in a row of its own": "<table>"
    + each(
        '<tr class="row"><td><a href="{link}">{title}</a>'
        '<tr><td>{n} points by <a href="/~{n}">clerk{n}</a> <i>{n} hours ago</i>'
    )
    + "</table>",
    "cards that are links": each(
        '<a class="card" href="{link}"><div>Jan {n}, 2026</div><div>{title}</div><p>{text}</p></a>'
    ),
    "read more": each(
        '<div class="box"><h3>{title}</h3>{text} <a href="{link}">Read more</a></div>'
    ),
    "category first": each(
        '<div class="post"><h5><a href="/category/boats">On boats and piers</a></h5>'
        '<h2><a href="{link}">{title}</a></h2><a href="{link}#comments">{n} comments</a></div>'
    ),
    "classes that differ": each(
        '<div class="post-{n} css-x{n}"><h2><a href="{link}">{title}</a></h2></div>'
    ).join(['<div id="list">', "</div>"]),
    "shown twice": 2 * each('<div class="item"><h2><a href="{link}">{title}</a></h2></div>'),
    "a lead above the rest": f'<article><h1><a href="/news/post-1">{TITLES[0]}</a></h1>{EXCERPT}'
    + '</article><ol class="older">'
    + "".join(
        f'<li><a href="/news/post-{n}">{TITLES[n - 1]}</a> <time>2026-01-0{n}</time>'
        for n in (2, 3)
    )
    + "</ol>",
}


@pytest.mark.parametrize("main", LAYOUTS.values(), ids=LAYOUTS)
def test_the_list_is_found_among_menus_tags_and_pagers(main):
    [found] = lists(page(main))
    wanted = [(title, f"{SITE}/news/post-{n}") for n, title in enumerate(TITLES, 1)]
    assert [(a.title, a.link) for a in map(parsing.finish, found.items)] == wanted
    [again] = lists(page(main), **json.loads(found.selectors.stored))
    assert again.items == found.items


def test_no_list_is_proposed_whose_selector_is_too_long_to_follow():
    with pytest.raises(NoList):
        lists("<div>" * 100 + LAYOUTS["bare list"])


def test_lists_come_best_first():
    events = each('<li><a href="/events/{n}">{title} in the hall</a>')
    found = lists(page(f'<ul class="events">{events}</ul>' + LAYOUTS["articles"]))
    assert [each.items[0].links[0] for each in found] == [f"{SITE}/news/post-1", f"{SITE}/events/1"]


def test_an_item_has_its_date_excerpt_and_picture_and_none_of_its_asides():
    template = """<article><div class="byline"><img src="/me.png">By a clerk</div>
        <a href="{link}"><img src="data:," data-src="/p{n}.jpg"></a>
        <h2><a href="{link}">{title}</a></h2>
        <span>Posted on {n} January 2026</span><p>{text}</p><a href="{link}">Continue reading</a>
        <span>12 comments</span></article>"""
    first = articles(page(each(template)))[0]
    assert (first.content, first.image_url) == (EXCERPT, f"{SITE}/p1.jpg")
    assert first.published_at == datetime(2026, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("written", "date"),
    [
        ('<time datetime="2026-01-05T08:00+01:00">Monday</time>', "2026-01-05 07:00"),
        ("<i>Jan 5, 2026 · 3 min read</i>", "2026-01-05 00:00"),
        ("<i>5. März 2026</i>", "2026-03-05 00:00"),
        ("<i>2026年1月5日</i>", "2026-01-05 00:00"),
        ("<i>3 hours ago</i>", "2026-03-10 09:00"),
        ("<i>vor 2 Tagen</i>", "2026-03-08 12:00"),
        ("<i>3 min</i>", None),
        ("<i>04/05/2026</i>", None),
    ],
)
def test_dates(written, date):
    [found] = articles(f'<li>{written} <a href="/a">The fair of 1 May 2020</a></li>', item="li")
    assert (found.published_at and f"{found.published_at:%Y-%m-%d %H:%M}") == date


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ('<h2><a href="{link}">{title}</a></h2><p>2026-01-0{n}</p><p>{n}: {text}</p>', True),
        ('<h2><a href="{link}">{title}</a></h2><p>{n}: {text}</p><p>2026-01-0{n}</p>', True),
        ('<p>2026-01-0{n}</p><h2><a href="{link}">{title}</a></h2><p>{n}: {text}</p>', True),
        ('<dt><a href="{link}">{title}</a></dt><dd>2026-01-0{n}</dd>', False),
        ('Posted on {n} January 2026: <a href="{link}">{title}</a><br>', False),
        ('<a href="{link}">{title}</a> (2026-01-0{n})<br>', False),
        ("<h2>{title}, 2026-01-0{n}</h2><ul><li>{n}: {text}</ul>", True),
        ('<div><h3><a href="#{n}">{title}</a></h3><i>{n} Jan 2026</i>{n}: {text}</div>', True),
    ],
)
def test_items_with_no_element_or_no_link_of_their_own(template, text):
    found = articles(page(f"<main>{each(template)}</main>"))
    assert [(a.title.partition(",")[0], a.published_at.day, a.content) for a in found] == [
        (title, n, f"{n}: {EXCERPT}" * text) for n, title in enumerate(TITLES, 1)
    ]


def hashes(aside, title=TITLES[0], text=EXCERPT, link=' href="/a"', now=NOW):
    html = f"<article><h2><a{link}>{title}</a></h2><p>{text}</p><div>{aside}</div></article>"
    return [item.raw_hash for item in lists(html, now, item="article")[0].items]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("3 hours ago", "1 day ago"),
        ("just now", "yesterday"),
        ("an hour ago", "Mar 10, 2026"),
        ("No comments", "12 comments"),
        ("by a clerk, 5 minutes ago | 3 points", "by a clerk, 2 hours ago | 1.2k points"),
        ("Прочитано: 15", "Прочитано: 230"),
        (f"{EXCERPT} 3 hours ago, 9 views", f"{EXCERPT} 4 days ago, 1,090 views"),
    ],
)
def test_passing_times_and_counters_are_no_edits(before, after):
    assert hashes(before) == hashes(after, now=NOW + timedelta(days=1))


def test_new_words_are_an_edit():
    changed = [
        hashes(""),
        hashes("", title="The pier opens in 2027"),
        hashes("", text="It is off."),
    ]
    assert len({first for [first] in changed}) == 3
    assert hashes("", title="The pier (3)") == hashes("", title="The pier (14)")


def test_items_without_links_are_told_apart_by_title_and_date():
    assert hashes("3 hours ago", link="") == hashes("5 hours ago", link="")
    assert hashes("2026-01-01", link="") != hashes("2026-01-02", link="")


def linked_data():
    posts = [
        {
            "@type": "BlogPosting",
            "url": f"/news/post-{n}",
            "headline": title.replace(" ", "&#32;"),
            "description": "Told&#46;",
        }
        | {"datePublished": f"2026-02-0{n}", "image": {"url": f"/p{n}.jpg"}}
        for n, title in enumerate(TITLES, 1)
    ]
    data = json.dumps({"@graph": [{"@type": "Blog", "blogPost": posts}]})
    return f'<script type="application/ld+json">{data}</script>'


@pytest.mark.parametrize("main", [LAYOUTS["bare list"], '<div id="app"></div>'])
def test_linked_data_fills_the_gaps_or_is_the_list(main):
    found = articles(page(main, linked_data()))
    assert [(a.title, a.content, a.image_url, a.published_at.day) for a in found] == [
        (title, "Told.", f"{SITE}/p{n}.jpg", n) for n, title in enumerate(TITLES, 1)
    ]


@pytest.mark.parametrize(
    "selectors",
    [
        {"item": "tr", "title": "b", "link": "td:last-child", "date": "i", "content": "p"},
        {"item": "//table/tr", "title": "xpath:string(.//b)", "link": "descendant::a[2]/@href"}
        | {"date": ".//i", "content": "xpath:td/p"},
    ],
    ids=["CSS", "XPath"],
)
def test_given_selectors(selectors):
    row = '<tr><td><a href="/x"><b>One</b></a><i>1 May 2020</i><p>Text<td><a href="one">Go</a>'
    [found] = articles(f"<table>{row}</table>", **selectors)
    shown = (found.title, found.link, found.published_at.year, found.html)
    assert shown == ("One", f"{SITE}/news/one", 2020, "<p>Text</p>")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_encodings(encoding):
    html = f'<meta charset="{encoding}"><li><a href="/a">Café on the quay</a>'
    assert articles(html.encode(encoding), item="li")[0].title == "Café on the quay"


@pytest.mark.parametrize(
    ("html", "selectors", "words"),
    [
        (page(f"<p>{EXCERPT} See <a href='/a'>the report on it</a>.</p>" * 9), {}, "No list"),
        (
            '<nav><a href="/a">A</a></nav><div id="root"></div><script src="a.js"></script>',
            {},
            "script",
        ),
        (page(LAYOUTS["bare list"]), {"item": "article"}, "for items matches nothing"),
        (page(LAYOUTS["articles"]), {"item": "article", "title": "h4"}, "for titles"),
        (page(LAYOUTS["articles"]), {"item": "article", "link": "h4"}, "for links"),
        (page(""), {"item": "//li[lower-case(.)]"}, "cannot be used"),
        ('{"items": []}', {}, "not a web page"),
        ("", {}, "not a web page"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_errors_name_the_cause(html, selectors, words):
    with pytest.raises(NoList, match=words):
        lists(html, **selectors)

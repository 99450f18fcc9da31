"""Patterns and word forms, in lists, views and rules."""

from datetime import timedelta

import pytest

from models.base.expressions import leaves
from models.library.lists import articles, scanning
from models.search.parsing import MAX_LENGTH, from_first_syntax, parse
from models.search.vocabulary import read_search
from models.search.word_forms import forms_of
from tests.support.loom import START
from tests.support.origin import item, rss

PAGE = """query($typed: String, $first: Int, $last: Int, $after: String, $before: String) {
  articles(filter: {query: $typed}, first: $first, last: $last, after: $after, before: $before) {
    nodes { title } pageInfo { hasNextPage hasPreviousPage startCursor endCursor stoppedAt } } }"""
COUNT = "query($typed: String) { articles(filter: {query: $typed}) { totalCount } }"


@pytest.fixture
def days(loom, reader, origin):
    """Twelve articles, of which "Day 0" is the newest."""
    items = (item(f"Day {n}", date=START - timedelta(days=n)) for n in range(12))
    reader.add(origin.put("/days", rss(*items)))
    loom.work()


@pytest.mark.parametrize(
    ("word", "language", "has", "lacks"),
    [
        ("tariffs", "en", "tariff", "tar"),
        ("Policy", "en", "policies", "police"),
        ("banned", "de", "ban bans banning", "bane"),
        ("hoping", "en", "hope hoped", "hop hopping"),
        ("news", "en", "news", "new"),
        ("university", "en", "universities", "universe"),
        ("car", "ja", "cars", "care"),
        ("Wahlen", "de", "wahl", "wal"),
        ("journaux", "fr", "journal", "jour"),
        ("aranceles", "es", "arancel", "aran"),
        ("valget", "nb", "valg valgene", "val"),
        ("санкции", "en", "санкция санкций санкциями", "сан"),
    ],
)
def test_forms_of_a_word(word, language, has, lacks):
    forms = set(forms_of(word, language))
    assert forms >= set(has.split())
    assert not forms & set(lacks.split())


def test_forms_are_found_only_when_asked_for_and_not_quoted(loom, reader, origin):
    reader.add(origin.put("/feed", rss("One tariff", "Two tariffs", "Der Zoll")))
    loom.work()
    reader.note(*reader.ids("Der Zoll"), text="a duty")
    both = {"One tariff", "Two tariffs"}
    assert reader.titles(query="tariffs") == ["Two tariffs"]
    assert set(reader.titles(query="~tariffs")) == both
    assert set(reader.titles(query="tariffs", wordForms="en-GB")) == both
    assert reader.titles(query='"tariffs"', wordForms="en") == ["Two tariffs"]
    assert reader.titles(query="Zölle duties", wordForms="de") == ["Der Zoll"]
    many = " OR ".join(
        f"~{word}" for word in ["закон", "право", "город", "совет", "номер", "завод", "народ"]
    )
    assert len([*leaves(parse(many))]) > 200
    assert reader.titles(query=f"{many} OR ~duties") == ["Der Zoll"]


def test_pattern_sees_text_or_markup_and_only_its_users_articles(loom, reader, origin):
    reader.add(origin.put("/feed", rss(item("Ärger", text="<p>Fish &amp; <b>chips</b></p>"))))
    loom.user("other@example.com").add(origin.put("/other", rss("Ärger too")))
    loom.work()
    for query in ("/fish & chips/", "html:/<b>chips/", "title:/^äRG/"):
        assert reader.titles(query=query) == ["Ärger"]
    for query in ("/<b>/", "title:/fish/", "title:/(?-i)ärg/", "category:/.*/"):
        assert reader.titles(query=query) == []


@pytest.mark.parametrize(
    ("size", "cursor", "more", "side"),
    [("first", "after", "hasNextPage", "end"), ("last", "before", "hasPreviousPage", "start")],
)
def test_list_says_where_it_stopped_and_goes_on_from_there(
    days, reader, monkeypatch, size, cursor, more, side
):
    monkeypatch.setattr(articles, "MOST_SCANNED", 4)
    monkeypatch.setattr(articles, "SCANNED_AT_ONCE", 4)
    pages, place = [], {}
    while not pages or pages[-1]["pageInfo"][more]:
        pages.append(reader(PAGE, typed=r"title:/ (1|10)$/", **{size: 3}, **place))
        place = {cursor: pages[-1]["pageInfo"][f"{side}Cursor"]}
    found = [[node["title"] for node in page["nodes"]] for page in pages]
    assert found[:3] == [["Day 1"], [], ["Day 10"]][:: 1 if size == "first" else -1]
    reached = START - timedelta(days=3 if size == "first" else 8)
    assert pages[0]["pageInfo"]["stoppedAt"] == reached.isoformat()
    assert (found[3:], pages[-1]["pageInfo"]["stoppedAt"]) == ([[]], None)


def test_count_past_the_limit_is_refused_and_a_view_counts_the_newest(days, reader, monkeypatch):
    monkeypatch.setattr(scanning, "MOST_BODIES", 5)
    error = reader.error(COUNT, typed="/day/")
    assert (error.code, "after:30d" in str(error)) == ("TOO_COMPLEX", True)
    assert reader(COUNT, typed="/day/ after:3d")["totalCount"] == 4
    assert reader(COUNT, typed="title:/day/")["totalCount"] == 12
    reader.view("/day [1-9]/")
    counted = "{ views { unreadCount isCountPartial } }"
    assert reader(counted) == [{"unreadCount": 4, "isCountPartial": True}]
    reader.mark(reader.ids(*(f"Day {n}" for n in range(5, 12))), read=True)
    assert reader(counted) == [{"unreadCount": 4, "isCountPartial": False}]


@pytest.mark.parametrize(("seconds", "muted"), [(2, ["Chess", "Minigolf"]), (-1, [])])
def test_rule_acts_on_a_pattern_unless_it_had_no_time(
    loom, reader, origin, monkeypatch, seconds, muted
):
    reader.view("title:/golf/ OR -title:/ick/", markRead=True)
    monkeypatch.setattr(scanning, "MATCHING_SECONDS", seconds)
    reader.add(origin.put("/feed", rss("Minigolf", "Cricket", "Chess")))
    loom.work()
    assert sorted(reader.titles(read=True)) == muted


@pytest.mark.parametrize(
    "typed",
    ["/a|b/", "-/usr/ ~tides", "~de(x)", "/a b/", "html:/b/", "/.net/", "/a/ " + "b" * 995],
)
def test_query_of_the_first_syntax_keeps_its_meaning(typed):
    today = from_first_syntax(typed)
    assert len(today) <= MAX_LENGTH
    assert parse(today) == read_search(typed)


def test_only_words_are_quoted_in_a_query_of_the_first_syntax():
    typed = 'link:/blog/ folder:/Tech/ title:~mig* "/a/" tag:/a|b*'
    assert from_first_syntax(typed) == 'link:"/blog/" folder:/Tech/ title:"~mig"* "/a/" tag:"/a|b*"'

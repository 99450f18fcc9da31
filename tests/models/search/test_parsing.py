import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from models.base.errors import BadInput
from models.base.paging import Window
from models.library.lists import articles
from models.library.lists.selection import ArticleFilter
from models.search.parsing import parse
from models.search.vocabulary import read_search
from tests.support import databases
from tests.support.lasting import lasting_loom
from tests.support.origin import rss


@pytest.mark.parametrize(
    ("typed", "same"),
    [
        ("a b OR c", "(a b) OR c"),
        ("a AND NOT b", "a -b"),
        ("a OR(b)", "a OR b"),
        ("a | b || c ＯＲ d", "a OR b OR c OR d"),
        ("folder:Tech/*", "folder:Tech"),
        ("-(-a)", "a"),
        ('a -"" b', "a b"),
        ("\ufeff（a\u3000OR\u00a0b）\r\n–c", "(a OR b) -c"),
        ("TITLE：“Spring  Tide”", 'title:"spring tide"'),
        ("rust & python - !", "rust python"),
        ('"spring ti"*', "spring-ti*"),
        ("C++*", "C++"),
        ("IS:Unread", "-is:read"),
        ("after:1w", "after:168H"),
        ("before:2026-03-01", "-after:2026-03-01T01:00+01:00"),
        ("link:caf%C3%A9", "link:café"),
        ("TITLE：/a|b/i", "(title:/a|b/)"),
        ("/a  b/ms", "/(?ms)a b/"),
        ("-~(tide title:moon)", "-(~tide title:~moon)"),
        ('~("tides" tid* author:tides c++)', "tides tid* author:tides c++"),
        ("~-tides", "-~tides"),
        ("~de(a) tides", "a tides"),
    ],
)
def test_spellings_of_one_query(typed, same):
    assert parse(typed) == parse(same)


@pytest.mark.parametrize(
    "typed",
    [
        *("12:30", "https://example.org/a_(b)?c=d", "Re: tides", "a or b", '"a OR b" -c'),
        *("ORe e-mail", "/r/python /r/rust", "AC / DC / live", "html:b", '"/a|b/"', "~ 5", "~/bin"),
        "/r/gis",
    ],
)
def test_plain_words_are_read_as_search_reads_them(typed):
    assert parse(typed) == read_search(typed)


@pytest.mark.parametrize(
    ("typed", "position", "cause"),
    [
        ("a (b OR c", 3, "bracket is never closed"),
        ("a b) c", 4, "never opened"),
        (") a", 1, "never opened"),
        ("a ()", 3, "( needs a term after it"),
        ('a title:"b c', 9, "quotation mark is never closed"),
        ("a OR", 3, "OR needs a term after it"),
        ("a OR OR b", 6, "OR needs a term before it"),
        ("a NOT", 3, "NOT needs a term after it"),
        ("a title: b", 3, "right after the colon"),
        ("title:(a OR b)", 1, "right after the colon"),
        ("author:?", 1, "letter or digit"),
        ("a OR !!", 6, "letter or digit"),
        ("is:new", 1, "unread, read, starred"),
        ("has:pdf", 1, "audio, video, image"),
        ("a after:03/04/2026", 3, "2026-03-01"),
        ("before:2026-02-30", 1, "2026-03-01"),
        ("a b*", 3, "prefix needs 2 letters"),
        ("(" * 11 + "a" + ")" * 11, 11, "more than 10 deep"),
        (" ", 2, "empty"),
        ("a title:/nvidia|arm", 3, "needs a / and then a space"),
        ("/a|b/g", 1, "needs a / and then a space"),
        ("title:/golf/gi", 1, "flags are i, m and s"),
        ("a /café/u", 3, "flags are i, m and s"),
        ("feed:/fox|cnn/", 1, "takes a name and no pattern"),
        ("a -tag:/^old/", 4, "takes a name and no pattern"),
        ("a /[b/", 3, "missing ]"),
        ("/a(?!b)/", 1, "cannot look ahead"),
        (r"/\pL{9}/", 1, "too large"),
        (r"/\pL{900}/", 1, "too large"),
    ],
)
def test_an_error_gives_the_place_and_the_cause(typed, position, cause):
    with pytest.raises(BadInput) as raised:
        parse(typed)
    assert raised.value.details == {"field": "query", "position": position}
    assert f"character {position}:" in str(raised.value)
    assert cause in str(raised.value)


@pytest.mark.parametrize(("typed", "cause"), [("a" * 1001, "is 1,000"), ("a " * 101, "is 100")])
def test_limits(typed, cause):
    with pytest.raises(BadInput, match=f"the limit {cause}"):
        parse(typed)


@pytest.fixture(scope="module", params=databases.KINDS)
def library(request, templates, tmp_path_factory):
    with lasting_loom(request.param, templates, tmp_path_factory) as (loom, origin):
        reader = loom.user("reader@example.com")
        reader.add(origin.put("/feed", rss("cat", "京")))
        loom.work()
        yield loom.db, reader.id


PIECES = [
    *"\"'-*:()&|!<>^\\{}%;+#. \x00\ud800",
    " OR ",
    "NEAR",
    "<->",
    "cat",
    "京",
    "\u0301",
    "½",
    "¦",
]
PIECES += ["title:", "tag:", "feed:", "folder:", "is:read", "after:", "0001-01-01", "99999y"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=9).map("".join))
@example("-(a is:read OR " * 10 + "b" + ")" * 10)
@example("-(a OR -b " * 10 + "c" + ")" * 10)
@example(" OR ".join(f"{n} tag:a" for n in range(50)))
@example("after:0001-01-01 before:9999-12-31 after:99999y")
@example("ﷺ" * 1000)
@example("c+ " * 100)
@example('"' + "c# " * 300 + '"')
def test_any_text_is_a_query_or_bad_input(library, typed):
    wanted = ArticleFilter(query=typed, fold=True)
    try:
        page = articles.page(*library, wanted, Window(20))
    except BadInput as error:
        assert error.field == "query"  # noqa: PT017
    else:
        assert len(page.rows) == articles.count(*library, wanted)

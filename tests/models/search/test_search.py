from datetime import timedelta

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from models.base.expressions import Phrase
from models.base.paging import Window
from models.library.lists import articles
from models.library.lists.selection import ArticleFilter
from tests.support import databases
from tests.support.lasting import lasting_loom
from tests.support.loom import START
from tests.support.origin import item, rss

TEXTS = {
    "Café": "Crème brûlée on the Straße, in Łódź",
    "Harbour": "<p>The old <b>light</b>house</p><p>keeper's cat</p><script>hidden</script>",
    "Keeper": "The cat of the old keeper, and not the lighthouse",
    "Code": "Notes on C++ and foo-bar 3.14, sent to desk@example.com",
    "Chinese": "我们明天去北京大学看朋友",
    "Japanese": "昨日は東京でコーヒーを飲みながらiPhoneガイドを読んだ",
    "Korean": "서울에서 만나요",
    "Kanto": "関東、京都 and 서울 시장",
    "Vitamin": "Vitamin C, a safety net, php.net and a+b. Disney",
    "Sharp": "Modern C# on .NET, C++17 and Disney+",
    "Server": "ASP.NET pages, or Ｆ＃",
    "Russian": "Ёлка в МОСКВЕ",
    "Greek": "Η οδός",
    "Hindi": "यह किताब है",
    "Huge": " ".join(f"w{n}" for n in range(40_000)) + " " + "z" * 3000,
}


@pytest.fixture(scope="module", params=databases.KINDS)
def library(request, templates, tmp_path_factory):
    with lasting_loom(request.param, templates, tmp_path_factory) as (loom, origin):
        reader = loom.user("reader@example.com")
        reader.add(origin.put("/feed", rss(*[item(name, text=TEXTS[name]) for name in TEXTS])))
        loom.work()
        yield loom.db, reader


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("CAFE", "Café"),
        ("cafe\u0301", "Café"),
        ("creme BRÛLEE", "Café"),
        ("strasse lodz", "Café"),
        ("ｃａｆé", "Café"),
        ("елка москве", "Russian"),
        ("ΟΔΟΣ", "Greek"),
        ("किताब", "Hindi"),
        ("北京", "Chinese"),
        ("京", "Chinese Japanese Kanto"),
        ("京北", ""),
        ("東京 コーヒー", "Japanese"),
        ("ｺｰﾋｰ", "Japanese"),
        ("ｶﾞｲﾄﾞ", "Japanese"),
        ("iphone", "Japanese"),
        ("서울", "Kanto Korean"),
        ("lighthouse cat", "Harbour Keeper"),
        ("light", ""),
        ("hidden", ""),
        ('"old lighthouse"', "Harbour"),
        ("“old keeper”", "Keeper"),
        ('"old keeper', "Keeper"),
        ('"keeper old"', ""),
        ("keeper’s", "Harbour"),
        ("cat -harbour", "Keeper"),
        ('cat -"old keeper"', "Harbour"),
        ("cat -harbour -not", ""),
        ("京 -北京", "Japanese Kanto"),
        ("cat AND NOT", "Keeper"),
        ("cat OR cafe", ""),
        ("東京", "Japanese"),
        ("関東、京都", "Kanto"),
        ('"東 京"', "Japanese Kanto"),
        ('"서울 시장"', "Kanto"),
        ("c++", "Code Sharp"),
        ("Ｃ＋＋", "Code Sharp"),
        ("c", "Code Sharp Vitamin"),
        ("c -c++", "Vitamin"),
        ("C#", "Sharp"),
        ("F♯", "Server"),
        (".net", "Server Sharp"),
        ("asp.net", "Server"),
        ("disney+", "Sharp"),
        ("a+b", "Vitamin"),
        ('"on C++ and"', "Code"),
        ('"modern C++"', ""),
        ('"vitamin vitamin"', ""),
        ('"' + "z" * 3000, "Huge"),
        ("foo-bar", "Code"),
        ("3.14 desk@example.com", "Code"),
        ("cat* (old) ^the: &", "Harbour Keeper"),
        ("w39999", "Huge"),
    ],
)
def test_search_finds(library, typed, found):
    assert sorted(library[1].titles(search=typed)) == found.split()


OPERATORS = [*"\"'-*:()&|!<>^\\{}% \x00\ud800", "NEAR", "OR", "<->", "cat", "京", "\u0301", "½"]


@settings(max_examples=50)
@given(st.lists(st.sampled_from(OPERATORS) | st.text(max_size=4), max_size=12).map("".join))
@example("a " * 5000)
@example("-a " * 5000)
@example("京" * 5000)
@example("ﷺ" * 1000)
@example("㌖" * 1000)
@example("é" * 5000)
def test_no_text_is_an_error(library, typed):
    db, reader = library
    wanted = ArticleFilter(search=typed)
    page = articles.page(db, reader.id, wanted, Window(20))
    assert len(page.rows) == articles.count(db, reader.id, wanted)


def indexed(loom, word):
    with loom.db.read() as tx:
        return len(tx.first_hits(tx.having_words(Phrase(word)), 10))


def test_index_follows_edits_pruning_and_unsubscribing(loom, admin, origin):
    old = item("Wreck", text="barnacles", date=START - timedelta(days=40))
    feed_id = admin.add(origin.put("/feed", rss(item("Draft", guid="1", text="herring"), old)))
    loom.work()
    assert [admin.titles(search=word) for word in ("herring", "barnacles")] == [
        ["Draft"],
        ["Wreck"],
    ]
    origin.put("/feed", rss(item("Final", guid="1", text="mackerel"), old))
    loom.work(hours=1)
    assert admin.titles(search="herring") == admin.titles(search="draft") == []
    assert admin.titles(search="final mackerel") == ["Final"]
    admin.configure(keepPerFeed=1, keepUnreadDays=0)
    assert loom.prune(days=31) == 1
    assert (indexed(loom, "barnacles"), indexed(loom, "mackerel")) == (0, 1)
    admin.remove(feed_id)
    assert indexed(loom, "mackerel") == 0


@pytest.mark.parametrize("filler", ["the sea " * 300, " ".join(map(str, range(17_000)))], ids=len)
def test_a_phrase_is_found_anywhere_in_a_long_article(loom, reader, origin, filler):
    long = item("Long", text=f"low water {filler} then the harbour wall")
    reader.add(origin.put("/feed", rss(long, item("Short", text="harbour the wall"))))
    loom.work()
    found = {
        '"the harbour wall"': ["Long"],
        '"the harb"*': ["Long"],
        '"low water" "then the"': ["Long"],
        'wall -"the harbour"': ["Short"],
        '"harbour the"': ["Short"],
        '"the harb"': [],
    }
    assert {query: reader.titles(query=query) for query in found} == found

import pytest

from models.search.excerpts import WINDOW, Marker
from models.search.parsing import parse


def shown(pieces):
    return "".join(f"[{piece}]" if n % 2 else piece for n, piece in enumerate(pieces))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("tide", "High [Tides], and a [tide]'s riptide"),
        ('"tide"', "High Tides, and a [tide]."),
        ('"spring tide" tide', "A [spring, tide]; no spring ebb"),
        ("cafe strasse", "[Café] an der [Straße]"),
        ("migrat*", "[Migration] and [migrating], no emigrant"),
        ("rust -python", "[Rust] and Python"),
        ("rust OR go feed:news is:unread", "[Go] news, unread"),
        ("title:tide", "[Tide] tables"),
        ("author:tide", "Tide tables"),
        ("C++", "[C]++ now"),
        ("東京", "今日の[東京]は晴れ"),
        ("كتاب", "هذا [كِتَابٌ] جديد"),
        ("/ide.t/", "Ébb T[ide t]ables"),
        ("/x*/", "Tide"),
    ],
)
def test_a_title_is_marked_as_the_search_reads_it(query, expected):
    title = expected.replace("[", "").replace("]", "")
    assert shown(Marker(parse(query, "en"), "title").marked(title)) == expected


@pytest.mark.parametrize("before", [0, 20, *range(WINDOW - 12, WINDOW + 12, 4), 50 * WINDOW])
def test_an_excerpt_starts_just_before_the_first_match_wherever_that_is(before):
    text = f"{'riptide ' * (before // 8)}{'x' * (before % 8)} spring\n tide {'on ' * 200}"
    lead, match, rest = Marker(parse('"spring tide" OR tide')).excerpt(text)
    assert (match, lead.startswith("…riptide"), rest[-1]) == ("spring tide", before > 30, "…")
    assert len(lead) <= 31


def test_a_text_without_a_match_has_no_excerpt():
    assert Marker(parse("title:tide ebb -flow")).excerpt("The tide and its flow") == []

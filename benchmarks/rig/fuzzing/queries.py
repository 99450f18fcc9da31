"""Targets for the query language and its patterns."""

import re
from contextlib import suppress
from unicodedata import normalize

from benchmarks.rig.fuzzing.library import TEXTS, libraries
from benchmarks.rig.fuzzing.promises import Target, text_in
from models.base.errors import BadInput, UserError
from models.base.expressions import Phrase, leaves
from models.base.paging import Window
from models.base.text.characters import is_storable, storable
from models.library.lists import articles
from models.library.lists.selection import ArticleFilter
from models.search import vocabulary
from models.search.excerpts import Marker
from models.search.parsing import parse as parse_query


def queries(data: bytes) -> None:
    found, wanted = set(), ArticleFilter(query=text_in(data))
    with suppress(UserError):
        for loom, reader in libraries():
            page = articles.page(loom.db, reader.id, wanted, Window(9))
            found.add(tuple(article.title for article in page.rows))
    assert len(found) < 2, "the databases disagree"


def search_text(data: bytes) -> None:
    trees = [vocabulary.read_search(text_in(data))]
    with suppress(BadInput):
        trees.append(parse_query(text_in(data)))
    for words in (one.words for tree in trees for one in leaves(tree) if isinstance(one, Phrase)):
        assert is_storable(words), "unstorable term"
        assert not re.search(r"[!-/:-@\[-`{-~]", words), "an operator is left in a term"


def patterns(data: bytes) -> None:
    """Mark a query's matches in a text, which follows it after a line break."""
    query, _, text = data.decode(errors="replace").partition("\n")
    with suppress(BadInput):
        marker, text = Marker(parse_query(query)), normalize("NFC", storable(f"{text} {TEXTS[1]}"))
        assert "".join(marker.marked(text)).split() == text.split(), "marking changes the text"
        assert is_storable("".join(marker.excerpt(text))), "a character is cut"


QUERY = '(tide OR title:neap*) -"mill race" C++ folder:Sea is:unread after:7d 水'
PATTERNS = r"/ti.e\b/ OR title:/^(ne|sp)[a-z]{2,}/ -/\d+:\pL/"
SIGNS = r"/ \/ (?i) (?s: (?P<a> \b \C \pL \x{D800} \Q [[:alpha:]] {1000} .* $ author:/ link:/"
TARGETS = {
    "queries": Target(queries, 200, (QUERY, PATTERNS), SIGNS),
    "search": Target(search_text, 300, ('café -"mill race" 水車 ﬁ “½” c++',)),
    "patterns": Target(patterns, 300, (f"{PATTERNS}\nA tide é", 'ﬁ* "tide caf"* 水\nﬁx'), SIGNS),
}

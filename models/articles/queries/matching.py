"""Matching a few articles in memory. It gives what `selection` gives in SQL, with no statement."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from models.articles.offers import Offer
from models.articles.queries.terms import InFeeds, Marked, Since, Tagged
from models.base.expressions import AllOf, AnyOf, Expression, Not, Phrase, leaves


class Texts:
    """The indexed words of some articles, read once for all the queries that will be asked."""

    def __init__(self, words: Mapping[int, str], trees: Iterable[Expression]) -> None:
        phrases = {leaf for tree in trees for leaf in leaves(tree) if isinstance(leaf, Phrase)}
        asked = {word for phrase in phrases for word in _whole_words(phrase)}
        self._texts = {id_: f" {text} " for id_, text in words.items()}
        self._having: defaultdict[str, set[int]] = defaultdict(set)
        for id_, text in words.items() if asked else ():
            for word in asked.intersection(text.split()):
                self._having[word].add(id_)

    def with_phrase(self, phrase: Phrase, ids: set[int]) -> set[int]:
        whole = _whole_words(phrase)
        ids = ids.intersection(*(self._having[word] for word in whole))
        if len(whole) == 1 and not phrase.is_prefix:
            return ids
        part = f" {phrase.words}" if phrase.is_prefix else f" {phrase.words} "
        return {id_ for id_ in ids if part in self._texts[id_]}


def _whole_words(phrase: Phrase) -> list[str]:
    return phrase.words.split()[: -1 if phrase.is_prefix else None]


@dataclass
class Matcher:
    """Some of one user's articles, and which of them have each `Marked` and `Tagged` term."""

    offers: Collection[Offer]
    texts: Texts
    having: defaultdict[Expression, set[int]] = field(default_factory=lambda: defaultdict(set))

    def matching(self, tree: Expression) -> set[int]:
        return self._among({one.article_id for one in self.offers}, tree)

    def _among(self, ids: set[int], tree: Expression) -> set[int]:
        match tree:
            case Phrase():
                return self.texts.with_phrase(tree, ids)
            case AllOf(parts):
                for part in parts:
                    ids = ids and self._among(ids, part)
                return ids
            case AnyOf(parts):
                return set().union(*(self._among(ids, part) for part in parts))
            case Not(part):
                return ids - self._among(ids, part)
            case InFeeds(feed_ids):
                return ids & {one.article_id for one in self.offers if one.feed_id in feed_ids}
            case Since(time):
                return ids & {one.article_id for one in self.offers if one.timeline_at >= time}
        assert isinstance(tree, Marked | Tagged)
        return ids & self.having[tree]

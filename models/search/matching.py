"""Matching a few articles in memory. It gives what `selection` gives in SQL, with no statement."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING

from pyroaring import BitMap

from models.base.expressions import AllOf, AnyOf, Expression, Not, Phrase, leaves
from models.search import vocabulary
from models.search.terms import InFeeds, Marked, Pattern, Since, Tagged

if TYPE_CHECKING:
    from models.library.marks.delivery import Offer


class Texts:
    """The indexed words of some articles, for all the queries that will be asked of them.

    Each text is read at most twice, however many terms the queries have.
    """

    def __init__(self, words: Mapping[int, str], trees: Iterable[Expression]) -> None:
        phrases = {leaf for tree in trees for leaf in leaves(tree) if isinstance(leaf, Phrase)}
        asked = {word for phrase in phrases for word in phrase.words.split()}
        prefixes = {phrase.words.split()[-1] for phrase in phrases if phrase.is_prefix}
        starts = {prefix[:2] for prefix in prefixes}
        having = defaultdict[str, set[int]](set)
        for id_, text in words.items() if phrases else ():
            if starts:
                present = set(text.split())
                present = {w for w in present if w in asked or w[:2] in starts or w[0] in starts}
            else:
                present = asked.intersection(text.split())
            for word in present:
                having[word].add(id_)
        known = sorted(having)
        completions = {prefix: _starting_with(prefix, known) for prefix in prefixes}
        self.found: dict[Phrase, set[int]] = {}  # the articles that have each phrase
        in_a_row = {}
        for phrase in phrases:
            *first, last = phrase.words.split()
            endings = completions[last] if phrase.is_prefix else [last]
            choices = [*([word] for word in first), endings]
            ids = set[int]().union(*(having[word] for word in choices[-1]))
            self.found[phrase] = ids = ids.intersection(*(having[word] for word in set(first)))
            if first and ids:
                in_a_row[phrase] = choices
        positions = _Positions(
            {id_: words[id_] for id_ in set[int]().union(*map(self.found.__getitem__, in_a_row))},
            {word for choices in in_a_row.values() for choice in choices for word in choice},
        )
        for phrase, choices in in_a_row.items():
            self.found[phrase] = positions.having_in_a_row(choices)


def _starting_with(prefix: str, known: list[str]) -> list[str]:
    following = map(known.__getitem__, range(bisect_left(known, prefix), len(known)))
    return list(takewhile(lambda word: word.startswith(prefix), following))


class _Positions:
    """Where some words stand, in texts that are laid end to end with a gap after each."""

    def __init__(self, texts: Mapping[int, str], wanted: Collection[str]) -> None:
        self._places = defaultdict[str, BitMap](BitMap)
        self._ids, self._ends, start = list(texts), list[int](), 0
        for text in texts.values():
            words = text.split()
            for place, word in enumerate(words, start):
                if word in wanted:
                    self._places[word].add(place)
            start += len(words) + 1
            self._ends.append(start - 1)

    def having_in_a_row(self, choices: list[list[str]]) -> set[int]:
        """The texts that have one word of each choice, in this order and with none between."""
        reached = self._places[choices[0][0]]
        for choice in choices[1:]:
            following = BitMap.union(*(self._places[word] for word in choice))
            if not (reached := reached.shift(1) & following):
                return set()
        found, place = set(), reached.min()
        while True:
            number = bisect_left(self._ends, place)
            found.add(self._ids[number])
            if self._ends[number] > reached.max():
                return found
            place = reached.next_set_bit(self._ends[number])


@dataclass
class Matcher:
    """Some of one user's articles, and which of them have each `Marked` and `Tagged` term."""

    offers: Collection["Offer"]
    texts: Texts
    # Gives those of some articles that a pattern matches, and those that it had no time for.
    search: Callable[[Pattern, set[int]], tuple[set[int], set[int]]]
    having: defaultdict[Expression, set[int]] = field(default_factory=lambda: defaultdict(set))
    awaiting_text: Collection[int] = ()  # their words and marks are not yet all there

    def matching(self, tree: Expression) -> set[int]:
        """The articles that match, whatever their full text may turn out to say."""
        return self._among({offer.article_id for offer in self.offers}, tree, in_doubt=False)

    def _among(self, ids: set[int], tree: Expression, in_doubt: bool) -> set[int]:
        """Return the matches. `in_doubt` answers the terms that a full text could change."""
        match tree:
            case AllOf(parts):
                for part in sorted(parts, key=lambda part: isinstance(part, Pattern)):
                    ids = ids and self._among(ids, part, in_doubt)
                return ids
            case AnyOf(parts):
                return set().union(*(self._among(ids, part, in_doubt) for part in parts))
            case Not(part):
                return ids - self._among(ids, part, not in_doubt)
            case InFeeds(feed_ids):
                return {id_ for id_ in ids if self._offer_of[id_].feed_id in feed_ids}
            case Since(time):
                return {id_ for id_ in ids if self._offer_of[id_].timeline_at >= time}
        unsettled = ids.intersection(self.awaiting_text)
        if isinstance(tree, Phrase):  # more text can only add words
            found = ids & self.texts.found[tree]
            return found | unsettled if in_doubt and vocabulary.may_be_on_page(tree) else found
        if isinstance(tree, Pattern):
            found, undecided = self.search(tree, ids)
            return found.union(undecided, () if tree.field else unsettled) if in_doubt else found
        assert isinstance(tree, Marked | Tagged)
        found = ids & self.having[tree]
        return found | unsettled if in_doubt else found - unsettled

    @cached_property
    def _offer_of(self) -> dict[int, "Offer"]:
        return {offer.article_id: offer for offer in self.offers}

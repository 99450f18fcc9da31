"""Which articles of one source are the same as those of another, as after a move. Pure."""

from collections import Counter
from collections.abc import Hashable, Sequence

from models.articles.identity.fingerprints import Fingerprint, Stored


def match_across_sources(these: Sequence[Stored], those: Sequence[Stored]) -> dict[int, int]:
    """For each of these that is among those, which another source served, its ID there. Pure."""
    found: dict[Hashable, int] = {}
    editions = Counter[Hashable]()
    for one in {one.fingerprint.sameness: one for one in those}.values():
        found[one.fingerprint.sameness] = one.id
        signs = _signs(one.fingerprint, one.fingerprint.traits.is_imported)
        found |= dict.fromkeys(signs, one.id)
        editions.update(signs)
    headlines = Counter(
        one.traits[1:3]
        for one in {one.fingerprint.sameness: one.fingerprint for one in these}.values()
    )
    pairs = {}
    for one in these:
        # A sign that several different articles bear, such as a shared guid, tells nothing.
        signs = _signs(one.fingerprint, not one.fingerprint.traits.is_imported)
        telling = [sign for sign in signs if editions[sign] == 1]
        if headlines[headline := one.fingerprint.traits[1:3]] > 1:
            telling = [sign for sign in telling if sign != ("headline", *headline)]
        if known := [key for key in (one.fingerprint.sameness, *telling) if key in found]:
            pairs[one.id] = found[known[0]]
    return pairs


def _signs(one: Fingerprint, side: bool) -> list[Hashable]:
    """A guid alone is not enough between sources, since two sites may both count from 1.

    Another reader drops guids, rewrites links and text, and makes up a missing title or date. So
    less is asked of a pair of which one was imported: such signs agree only in the same `side`.
    """
    traits = one.traits
    signs = {
        "title": (one.identity, traits.title),
        "text": (one.identity, traits.date or -1, traits.prose),
        "page": (one.identity, traits.link, traits.date),
        "dated page": (traits.link, traits.title, traits.date),
        "undated page": (traits.link, traits.title, traits.prose),
        "story": (traits.title or -1, traits.date, traits.prose),
        "episode": (traits.title, traits.date or -1, traits.audio),
        "headline": (traits.title, traits.date),  # a new site may change all else
    }
    may_be_undated = traits.is_imported or not traits.date
    weak = {
        "guid and link": (one.identity, traits.link),
        "link and date": (traits.link, traits.date),
        "link and title": (traits.link or -1, traits.title, may_be_undated),
        "title and text": (traits.title, traits.prose, may_be_undated),
        "link and text": (traits.link or -1, traits.prose, may_be_undated),
    }
    return [
        *((name, *parts) for name, parts in signs.items() if all(parts)),
        *((name, side, *parts) for name, parts in weak.items() if all(parts)),
    ]

"""Matching articles between two sources, as after a feed has moved, or in an import. Pure."""

from collections import Counter
from collections.abc import Hashable, Sequence

from models.articles.identity.fingerprints import Fingerprint, Stored
from models.base.batches import grouped


def match_across_sources(incoming: Sequence[Stored], held: Sequence[Stored]) -> dict[int, int]:
    """Map incoming IDs to the IDs of the same articles in another source."""
    found: dict[Hashable, int] = {}
    bearers = Counter[Hashable]()
    for article in _distinct(held):
        keys = _match_keys(article, article.is_imported)
        found |= dict.fromkeys([article.fingerprint.sameness, *keys], article.id)
        bearers.update(keys)
    headlines = Counter(article.fingerprint.traits[1:3] for article in _distinct(incoming))
    pairs = {}
    for article in incoming:
        # A key that several different articles bear, such as a shared guid, tells nothing.
        keys = [key for key in _match_keys(article, not article.is_imported) if bearers[key] == 1]
        if headlines[headline := article.fingerprint.traits[1:3]] > 1:
            keys = [key for key in keys if key != ("headline", *headline)]
        if known := [key for key in (article.fingerprint.sameness, *keys) if key in found]:
            pairs[article.id] = found[known[0]]
    if any(article.is_listed for article in (*incoming, *held)):
        # Other selectors may read an item's title, date and text in another way.
        ours, theirs = _by_own_link(incoming), _by_own_link(held)
        return {ours[link]: theirs[link] for link in ours.keys() & theirs.keys()} | pairs
    return pairs


def _by_own_link(articles: Sequence[Stored]) -> dict[int, int]:
    """Map each link to its article's ID, unless one source has given it to several articles."""
    shared = {each.fingerprint.traits.link for each in articles if each.fingerprint.ordinal}
    by_link = {each.fingerprint.traits.link: each.id for each in articles}
    return {link: id_ for link, id_ in by_link.items() if link and link not in shared}


def _distinct(articles: Sequence[Stored]) -> list[Stored]:
    return [*{article.fingerprint.sameness: article for article in articles}.values()]


def _match_keys(article: Stored, side: bool) -> list[Hashable]:
    """Return the keys by which two articles match. A guid alone is none: sites may count alike.

    Another reader drops guids, rewrites links and text, and makes up a missing title or date. So
    there are weak keys, which `side` makes agree only when exactly one article was imported.
    """
    identity, traits = article.fingerprint.identity, article.fingerprint.traits
    strong = {
        "title": (identity, traits.title),
        "text": (identity, traits.date or -1, traits.prose),
        "page": (identity, traits.link, traits.date),
        "dated page": (traits.link, traits.title, traits.date),
        "undated page": (traits.link, traits.title, traits.prose),
        "story": (traits.title or -1, traits.date, traits.prose),
        "episode": (traits.title, traits.date or -1, traits.audio),
        "headline": (traits.title, traits.date),  # a new site may change all else
    }
    may_be_undated = article.is_imported or not traits.date
    weak = {
        "guid and link": (identity, traits.link),
        "guid of a bare post": (identity, not traits.link, not traits.title, traits.date or -1),
        "link and date": (traits.link, traits.date),
        "link and title": (traits.link or -1, traits.title, may_be_undated),
        "title and text": (traits.title, traits.prose, may_be_undated),
        "link and text": (traits.link or -1, traits.prose, may_be_undated),
    }
    return [
        *((name, *parts) for name, parts in strong.items() if all(parts)),
        *((name, side, *parts) for name, parts in weak.items() if all(parts)),
    ]


def match_imported(
    prints: Sequence[Fingerprint], held: Sequence[Stored], first_id: int | None
) -> dict[int, int]:
    """Map positions in `prints` to the IDs of the held articles that they stand for.

    Articles from `first_id` on came with this same import, which has listed them as different.
    """
    fetched = [known for known in held if not known.is_imported]
    incoming = [Stored(n, new, is_imported=True) for n, new in enumerate(prints)]
    # Asked from the fetched side too, so that a fetched article never stands for several imported.
    found = {n: id_ for id_, n in match_across_sources(fetched, incoming).items()}
    agreed = match_across_sources(incoming, fetched)
    found |= {n: id_ for n, id_ in agreed.items() if n in found}
    # FreshRSS lists a starred article twice, and only a single listing has been matched.
    twin_of = {prints[n].sameness: id_ for n, id_ in found.items()}
    found = {n: twin_of[new.sameness] for n, new in enumerate(prints) if new.sameness in twin_of}
    alike = grouped((known.fingerprint.traits[:3], known) for known in held if known.is_imported)
    for n, new in enumerate(prints):
        for known in alike[new.traits[:3]]:
            old = known.fingerprint
            if (old.identity, old.traits.text) == (new.identity, new.traits.text):
                found[n] = known.id
                break
            lacks_guid = new.traits.link in (old.identity, new.identity)
            is_earlier = first_id is None or known.id < first_id
            if is_earlier and (old.identity == new.identity or lacks_guid):
                found[n] = known.id
    return found

"""What a feed had at its earlier addresses, so that none of it comes again at the present one.

Articles stay with the source that served them, and the feed keeps its marks for them. No site can
therefore put an article before the followers of another.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence

from sqlalchemy import func, select

from models.articles import stored_fingerprints
from models.articles.fingerprints import Fingerprint, Stored
from models.database import Transaction
from models.database.tables import articles, former_sources, marks, missed_articles, tombstones

former = former_sources.c


def of_feeds(tx: Transaction, feed_ids: Collection[int]) -> list[int]:
    return tx.column(select(former.source_id).where(tx.among(former.feed_id, feed_ids)))


def last_article_id(tx: Transaction, source_id: int) -> int:
    """0 for a source that has nothing."""
    newest = (
        select(func.max(t.c.id)).where(t.c.source_id == source_id) for t in (articles, tombstones)
    )
    return max(int(tx.value(query) or 0) for query in newest)


def add(tx: Transaction, feed_id: int, last_article_ids: Mapping[int, int]) -> None:
    """By source. One that the feed has left before stays as it is."""
    for source_id, last in last_article_ids.items():
        row = {"feed_id": feed_id, "source_id": source_id, "last_article_id": last}
        tx.run(tx.upsert(former_sources).values(row).on_conflict_do_nothing())


def repeats(tx: Transaction, offered: Mapping[int, Collection[int]]) -> set[tuple[int, int]]:
    """Of these articles by feed, the pairs of feed and article that the feed has had elsewhere."""
    left: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for row in tx.rows(select(former_sources).where(tx.among(former.feed_id, offered))):
        left[row.feed_id][row.source_id] = row.last_article_id
    found: set[tuple[int, int]] = set()
    for feed_id, last_ids in left.items():
        new = with_ids(tx, offered[feed_id])
        likely = stored_fingerprints.likely(tx, last_ids, [one.fingerprint for one in new])
        earlier = had(tx, feed_id, last_ids, {one.id for one in likely} - {*offered[feed_id]})
        found.update((feed_id, article_id) for article_id in twins(new, earlier))
    return found


def with_ids(tx: Transaction, ids: Collection[int]) -> list[Stored]:
    by_source = stored_fingerprints.load(tx, lambda table: tx.among(table.c.id, ids))
    return [one for of_source in by_source.values() for one in of_source]


def had(
    tx: Transaction, feed_id: int, last_ids: Mapping[int, int], among: Collection[int] | None = None
) -> list[Stored]:
    """What a feed got from sources that it has left, pruned or not."""
    by_source = stored_fingerprints.load(
        tx,
        lambda t: tx.among(t.c.source_id, last_ids) if among is None else tx.among(t.c.id, among),
    )
    ids = [one.id for of_source in by_source.values() for one in of_source]
    held, missed = (
        set(
            tx.column(
                select(table.c.article_id).where(
                    tx.among(table.c.article_id, ids), tx.unindexed(table.c.feed_id) == feed_id
                )
            )
        )
        for table in (marks, missed_articles)
    )
    return [
        one
        for source_id, of_source in by_source.items()
        for one in of_source
        if one.id in held or (one.id <= last_ids[source_id] and one.id not in missed)
    ]


def twins(these: Sequence[Stored], those: Sequence[Stored]) -> dict[int, int]:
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

"""Storing imported articles with their marks. No rule or webhook runs for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import func, select

from models.articles import storage
from models.articles.drafts import Draft, Row
from models.articles.identity import stored_fingerprints
from models.articles.identity.across_sources import match_across_sources, match_imported
from models.articles.identity.fingerprints import Fingerprint, Stored
from models.base.batches import grouped
from models.base.times import clamped
from models.database import Transaction, tables
from models.feature import Restoring, article_fields, features
from models.library.feeds import feeds, former_sources
from models.library.marks import arrival_times, marks, tags
from models.library.marks.delivery import Cause, Offer
from models.sources.addresses import SAVED_PAGES, Address
from models.sources.privacy import holds_secret
from models.workflows.archive import places
from models.workflows.archive.entries import Entry
from models.workflows.archive.places import Origin, Place
from models.workflows.deliver import deliver

article, feed, mark = tables.articles.c, tables.feeds.c, tables.marks.c
NO_FEED = "An article is kept without its feed only if it has a star, a tag or a note."
FULL = f"An article can have {tags.MAX_PER_ARTICLE} tags."


@dataclass
class Outcome:
    added: int = 0
    existing: int = 0
    left: list[tuple[str, str]] = field(default_factory=list)  # a reason and a title


@dataclass
class _Matched:
    """Entries of different feeds that are ready to be written together."""

    places: list[Place] = field(default_factory=list)
    pairs: list[tuple[int, Entry]] = field(default_factory=list)  # each with its article's ID
    new: dict[int, tuple[Place, Entry]] = field(default_factory=dict)  # by article


class History:
    """Of one import."""

    def __init__(self, user_id: int, keeps_all: bool, last_feed_before: int) -> None:
        self._user_id, self._keeps_all = user_id, keeps_all
        self._last_feed_before = last_feed_before  # later feeds were added by the import
        self.is_archive = False  # which has all of an article's full text that its user had
        self.first_id: int | None = None  # of the articles that it has added

    def store(self, tx: Transaction, entries: Sequence[Entry]) -> Outcome:
        """An article that the user has gains marks, and loses none."""
        for own in article_fields():
            if own.lock and any(own.name in entry.extras for entry in entries):
                tx.lock_name(own.lock)
        by_origin, outcome = grouped((entry.origin, entry) for entry in entries), Outcome()
        matched = _Matched()
        for place in places.lock(tx, self._user_id, by_origin):
            # Two origins of one feed may list the same articles, so they are written in turn.
            if place.feed_id and any(place.feed_id == other.feed_id for other in matched.places):
                self._write(tx, matched, outcome)
                matched = _Matched()
            self._match(tx, place, by_origin[place.origin], matched, outcome)
        self._write(tx, matched, outcome)
        return outcome

    def store_pruned(self, tx: Transaction, origin: Origin, prints: Sequence[Fingerprint]) -> None:
        """These are not to come with the next fetch.

        Any that have come go again, or count as read in a feed that the user had before.
        """
        [place] = places.lock(tx, self._user_id, [origin])
        if place.feed_id is None:
            return
        likely = stored_fingerprints.likely(tx, [place.source_id], prints)
        known = {stored.fingerprint.traits for stored in likely}
        if not (prints := [print_ for print_ in prints if print_.traits not in known]):
            return
        last_id = storage.add_tombstones(tx, place.source_id, prints)
        former_sources.extend(tx, place.feed_id, place.source_id, last_id)
        held = places.held(tx, place, prints, [])
        fetched = [stored for stored in held if not stored.is_imported]
        gone = [Stored(0, print_, is_imported=True) for print_ in prints]
        twins = match_across_sources(fetched, gone)
        marks.set_read(tx, self._user_id, twins, True, is_timed=False)
        if place.feed_id > self._last_feed_before:
            theirs = tx.of_user(tables.marks, self._user_id, twins)
            marks.withdraw(tx, theirs, ~mark.is_history, ~marks.is_kept())

    def _match(
        self, tx: Transaction, place: Place, entries: list[Entry], into: _Matched, outcome: Outcome
    ) -> None:
        """Find the article of each entry, or give it a new ID."""
        if place.feed_id is None:
            kept = [*filter(_is_kept, entries)]
            outcome.left += [(NO_FEED, place.origin.title)] * (len(entries) - len(kept))
            if not (entries := kept):
                return
        prints = [entry.draft.fingerprint for entry in entries]
        dates = [entry.draft.timeline_at(_came(tx, entry)) for entry in entries]
        twins = match_imported(prints, places.held(tx, place, prints, dates), self.first_id)
        ids, repeated = iter(tx.new_ids(tables.articles, len(entries))), dict[object, int]()
        into.places.append(place)
        for n, entry in enumerate(entries):
            key = prints[n].sameness
            if not (target := repeated.get(key) or twins.get(n)):
                target = repeated[key] = next(ids)
                into.new[target] = place, entry
            into.pairs.append((target, entry))

    def _write(self, tx: Transaction, matched: _Matched, outcome: Outcome) -> None:
        new = matched.new
        outcome.added += len(new)
        outcome.existing += len(matched.pairs) - len(new)
        self._insert(tx, new)
        known = [(n, entry) for n, entry in matched.pairs if n not in new or new[n][1] is not entry]
        self._mark(tx, matched.pairs, self._mark_known(tx, known), outcome)
        lacking = [
            id_
            for id_, (place, entry) in new.items()
            if place.origin.url == SAVED_PAGES and "pictures" not in entry.extras
        ]
        marks.tell_of_stars(tx, self._user_id, lacking)  # so that they keep their pages
        if self._keeps_all:
            theirs = tx.among(feed.id, [place.feed_id for place in matched.places if place.feed_id])
            for id_ in tx.column(select(feed.id).where(theirs, feed.keep_days.is_distinct_from(0))):
                feeds.amend(tx, self._user_id, id_, keep_days=0)

    def _insert(self, tx: Transaction, new: Mapping[int, tuple[Place, Entry]]) -> None:
        """What is unread arrives now, and so has all the time that unread articles are kept."""
        if not new:
            return
        self.first_id = self.first_id or min(new)
        came = {id_: _came(tx, entry) for id_, (_, entry) in new.items()}
        by_place = grouped((place, id_) for id_, (place, _) in new.items())
        drafts: dict[int, Draft] = {}
        for place, ids in by_place.items():
            drafts |= _numbered(tx, place.source_id, {id_: new[id_][1].draft for id_ in ids})
        rows, now = storage.store(tx, drafts, came), arrival_times.stamp(tx)
        offers, columns = [], {}
        for id_, (place, entry) in new.items():
            is_orphan = not place.feed_id
            offers.append(Offer(place.feed_id or 0, self._user_id, id_, rows[id_]["timeline_at"]))
            columns[id_] = {
                "feed_id": place.feed_id,
                "arrived_at": rows[id_]["created_at"] if entry.read else now,
                "read": entry.read,
                "is_muted": entry.is_muted,
                "is_history": True,
                "is_private": is_orphan and _is_private(entry),
                "feed_title": place.origin.title if is_orphan else None,
                "feed_url_key": place.origin.key if is_orphan else None,
            }
        deliver(tx, offers, Cause.IMPORTED, drafts, columns)
        for place, ids in by_place.items():
            if place.feed_id:
                former_sources.extend(tx, place.feed_id, place.source_id, max(ids))

    def _mark_known(self, tx: Transaction, pairs: list[tuple[int, Entry]]) -> list[int]:
        """Give earlier marks what new marks start with. Returns what new feeds had fetched."""
        if not pairs:
            return []
        user_id, ids = self._user_id, {id_ for id_, _ in pairs}
        # What a new feed has fetched by itself is to be as if the import had brought it.
        is_new = mark.feed_id > self._last_feed_before
        fetched = marks.amend(tx, user_id, ids, ~mark.is_history, is_new, is_history=True)
        marks.amend(tx, user_id, ids, ~mark.is_history, is_history=True)
        marks.set_read(tx, user_id, fetched, False)
        marks.mute(tx, user_id, [id_ for id_, entry in pairs if entry.is_muted])
        were_read = [id_ for id_, entry in pairs if entry.read and not entry.is_muted]
        marks.set_read(tx, user_id, were_read, True, is_timed=False)
        return fetched

    def _mark(
        self, tx: Transaction, pairs: list[tuple[int, Entry]], fetched: list[int], outcome: Outcome
    ) -> None:
        user_id = self._user_id
        # Of an article that is listed twice, the listing that brings more counts.
        entries = dict(sorted(pairs, key=lambda pair: (len(pair[1].extras), pair[1].starred)))
        stars = marks.set_starred(tx, user_id, [id_ for id_, entry in pairs if entry.starred], True)
        marks.amend(tx, user_id, stars, starred_at=None)  # which the import may not know
        marks.fill_in(tx, user_id, {id_: _filled(tx, entry) for id_, entry in entries.items()})
        tagged = grouped((name, id_) for id_, entry in pairs for name in entry.tags)
        left = [(id_, FULL) for id_ in dict.fromkeys(tags.add(tx, user_id, tagged))]
        into = Restoring(user_id, stars, fetched, self.is_archive)
        for own in article_fields():
            left += own.restore(tx, into, {n: e.extras.get(own.name) for n, e in entries.items()})
        marks.drop_unkept(tx, user_id, [id_ for id_, _ in left])  # if that was all that kept them
        outcome.left += [(reason, entries[id_].draft.fields["title"]) for id_, reason in left]
        kept = {"full_text", "pictures"}  # a star that brings neither keeps its page as any other
        marks.tell_of_stars(tx, user_id, [n for n in stars if kept.isdisjoint(entries[n].extras)])


def _numbered(tx: Transaction, source_id: int, new: Mapping[int, Draft]) -> dict[int, Draft]:
    """Put drafts in a source, each after the articles there that have its identity."""
    identities = {draft.fingerprint.identity for draft in new.values()}
    last = select(article.identity, func.max(article.ordinal)).where(
        article.source_id == source_id, tx.among(article.identity, identities)
    )
    ordinals, drafts = tx.pairs(last.group_by(article.identity)), {}
    for id_, draft in new.items():
        identity = draft.fingerprint.identity
        ordinals[identity] = ordinals.get(identity, -1) + 1
        drafts[id_] = replace(draft.numbered(ordinals[identity]), source_id=source_id)
    return drafts


def _came(tx: Transaction, entry: Entry) -> datetime:
    return clamped(entry.created_at or entry.draft.fields["published_at"] or tx.now, tx.now)


def _filled(tx: Transaction, entry: Entry) -> Row:
    return {k: min(v, tx.now) if isinstance(v, datetime) else v for k, v in entry.filled.items()}


def _is_kept(entry: Entry) -> bool:
    """Whether it has what keeps an article that has no feed."""
    keeping = (f.article_field.name for f in features() if f.keeps is not None and f.article_field)
    return bool(entry.starred or entry.tags) or any(name in entry.extras for name in keeping)


def _is_private(entry: Entry) -> bool:
    """An article of a feed that is not known may be of a private one."""
    if entry.is_private is not None:
        return entry.is_private
    return not entry.origin.url or holds_secret(Address(entry.origin.url))

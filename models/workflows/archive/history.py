"""Storing imported articles with their marks. No rule or webhook runs for them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import delete, func, select, update

from models.articles.drafts import Row
from models.articles.identity import stored_fingerprints
from models.articles.identity.across_sources import match_across_sources
from models.articles.identity.fingerprints import Fingerprint, Stored
from models.articles.identity.imported import match_imported
from models.base.times import EPOCH
from models.database import Transaction, tables
from models.features.pictures import kept_pictures
from models.features.stories import stories
from models.library.marks import arrival_times, marks, tags
from models.library.marks.offers import Offer
from models.sources.addresses import Address
from models.sources.privacy import holds_secret
from models.system import change_log
from models.workflows.archive import keepsakes, places
from models.workflows.archive.entries import Entry
from models.workflows.archive.places import Origin, Place

article, feed, mark = tables.articles.c, tables.feeds.c, tables.marks.c
NO_FEED = "An article is kept without its feed only if it has a star or a tag."
NO_ROOM = "The pictures of these articles would pass this server's limit for kept pictures."
FULL = f"An article can have {tags.MAX_PER_ARTICLE} tags."


@dataclass
class Outcome:
    added: int = 0
    existing: int = 0
    left: list[tuple[str, str]] = field(default_factory=list)  # a reason and a title


class History:
    """Of one import."""

    def __init__(self, user_id: int, keeps_all: bool, last_feed_before: int) -> None:
        self._user_id, self._keeps_all = user_id, keeps_all
        self._last_feed_before = last_feed_before  # later feeds were added by the import
        self.is_archive = False  # which has all of an article's full text that its user had
        self.first_id: int | None = None  # of the articles that it has added

    def store(self, tx: Transaction, entries: Sequence[Entry]) -> Outcome:
        """An article that the user has gains marks, and loses none."""
        if any(one.pictures for one in entries):
            tx.lock_name(kept_pictures.LOCK)
        by_origin, outcome = defaultdict(list), Outcome()
        for one in entries:
            by_origin[one.origin].append(one)
        for place in places.lock(tx, self._user_id, by_origin):
            self._store_at(tx, place, by_origin[place.origin], outcome)
        return outcome

    def store_pruned(self, tx: Transaction, origin: Origin, prints: Sequence[Fingerprint]) -> None:
        """These are not to come with the next fetch.

        Any that have come go again, or count as read in a feed that the user had before.
        """
        [place] = places.lock(tx, self._user_id, [origin])
        if place.feed_id is None:
            return
        likely = stored_fingerprints.likely(tx, [place.source_id], prints)
        known = {one.fingerprint.traits for one in likely}
        if not (prints := [one for one in prints if one.traits not in known]):
            return
        # A tombstone has an article's ID, and SQLite hands one out only for a row.
        texts = dict.fromkeys(["guid", "title", "content", "html"], "")
        blank = texts | dict.fromkeys(["created_at", "timeline_at"], tx.now)
        rows = [
            one.as_row() | {"id": id_, "source_id": place.source_id, "ordinal": -1 - n}
            for n, (id_, one) in enumerate(
                zip(tx.new_ids(tables.articles, len(prints)), prints, strict=True)
            )
        ]
        tx.insert_many(tables.articles, [row | blank for row in rows])
        tx.run(delete(tables.articles).where(tx.among(article.id, [row["id"] for row in rows])))
        tx.insert_many(tables.tombstones, [row | {"unlisted_at": tx.now} for row in rows])
        places.attach(tx, place, rows[-1]["id"])
        held, _ = places.held(tx, place, prints, [])
        fetched = [one for one in held if not one.fingerprint.traits.is_imported]
        twins = match_across_sources(fetched, [Stored(0, one) for one in prints])
        marks.set_read(tx, self._user_id, twins, True)
        if place.feed_id > self._last_feed_before:
            theirs = (tx.unindexed(mark.user_id) == self._user_id, tx.among(mark.article_id, twins))
            marks.withdraw(tx, *theirs, ~mark.is_history, ~marks.IS_KEPT)

    def _store_at(
        self, tx: Transaction, place: Place, entries: list[Entry], outcome: Outcome
    ) -> None:
        if place.feed_id is None:
            unkept = [one for one in entries if not (one.starred or one.tags)]
            outcome.left += [(NO_FEED, place.origin.title)] * len(unkept)
            if not (entries := [one for one in entries if one.starred or one.tags]):
                return
        prints = [one.draft.fingerprint for one in entries]
        dates = [_row(tx, one, 0)["timeline_at"] for one in entries]
        held, _ = places.held(tx, place, prints, dates)
        twins, ids = (
            match_imported(prints, held, self.first_id),
            iter(tx.new_ids(tables.articles, len(entries))),
        )
        new: dict[int, Entry] = {}
        targets, repeated = list[int](), dict[object, int]()
        for n, one in enumerate(entries):
            key = prints[n].sameness
            if not (target := repeated.get(key) or twins.get(n)):
                target = repeated[key] = next(ids)
                new[target] = one
            targets.append(target)
        outcome.added += len(new)
        outcome.existing += len(entries) - len(new)
        given = self._insert(tx, place, new)
        self._mark(tx, list(zip(targets, entries, strict=True)), outcome)
        keyed = {id_: (place.source_id, one.draft.keys) for id_, one in new.items()}
        stories.gather(tx, given, stories.look_up(tx, keyed, and_index=True))
        if place.feed_id and new:
            places.attach(tx, place, max(new))
            marks.recount(tx, [place.feed_id])
        if place.feed_id and self._keeps_all:
            unkept_feed = (feed.id == place.feed_id, feed.keep_days.is_distinct_from(0))
            kept = update(tables.feeds).where(*unkept_feed).values(keep_days=0).returning(feed.id)
            change_log.note_feeds(tx, self._user_id, tx.column(kept))

    def _insert(self, tx: Transaction, place: Place, new: Mapping[int, Entry]) -> list[Offer]:
        """What is unread arrives now, and so has all the time that unread articles are kept."""
        if not new:
            return []
        self.first_id = self.first_id or min(new)
        last = select(article.identity, func.max(article.ordinal)).where(
            article.source_id == place.source_id,
            tx.among(article.identity, {one.draft.fingerprint.identity for one in new.values()}),
        )
        ordinals, now = tx.pairs(last.group_by(article.identity)), arrival_times.stamp(tx)
        rows, mark_rows = list[Row](), []
        for id_, one in new.items():
            row = _row(tx, one, id_) | {"source_id": place.source_id}
            row["ordinal"] = ordinals[row["identity"]] = ordinals.get(row["identity"], -1) + 1
            rows.append(row | {"story_keys": one.draft.keys.packed()})
            mark_rows.append(
                {
                    "article_id": id_,
                    "user_id": self._user_id,
                    "feed_id": place.feed_id,
                    "timeline_at": row["timeline_at"],
                    "arrived_at": row["created_at"] if one.read else now,
                    "read": one.read,
                    "starred": False,
                    "is_muted": one.is_muted,
                    "is_history": True,
                    "is_private": not place.feed_id and _is_private(one),
                    "feed_title": None if place.feed_id else place.origin.title,
                    "feed_url_key": None if place.feed_id else place.origin.key,
                }
            )
        tx.insert_many(tables.articles, rows)
        tx.insert_many(tables.marks, mark_rows)
        tx.index_words({id_: one.draft.words for id_, one in new.items()})
        change_log.note_articles(tx, ((self._user_id, id_) for id_ in new))
        return [Offer(place.feed_id or 0, self._user_id, r["id"], r["timeline_at"]) for r in rows]

    def _mark(self, tx: Transaction, pairs: list[tuple[int, Entry]], outcome: Outcome) -> None:
        user_id = self._user_id
        theirs = (tx.unindexed(mark.user_id) == user_id, tx.among(mark.article_id, dict(pairs)))
        adopted = update(tables.marks).where(*theirs, ~mark.is_history).values(is_history=True)
        rows = tx.rows(adopted.returning(mark.article_id, mark.feed_id))
        # What a new feed has fetched by itself is to be as if the import had brought it.
        fetched = [id_ for id_, feed_id in rows if (feed_id or 0) > self._last_feed_before]
        marks.set_read(tx, user_id, fetched, False)
        replaced = [
            id_ for id_, one in pairs if id_ in fetched and (self.is_archive or one.full_text)
        ]
        keepsakes.discard_pages(tx, user_id, replaced)
        marks.mute(tx, user_id, [id_ for id_, one in pairs if one.is_muted])
        marks.set_read(tx, user_id, [n for n, one in pairs if one.read and not one.is_muted], True)
        stars = marks.set_starred(tx, user_id, [id_ for id_, one in pairs if one.starred], True)
        # Of an article that is listed twice, the listing that brings more counts.
        richest = dict(sorted(pairs, key=lambda pair: (bool(pair[1].full_text), pair[1].starred)))
        keepsakes.restore_pages(tx, user_id, richest, stars)
        for one in keepsakes.restore_pictures(tx, user_id, richest):
            outcome.left.append((NO_ROOM, one.draft.fields["title"]))
        self._set_played(tx, {id_: one.played_seconds for id_, one in pairs})
        tagged = defaultdict(list)
        for id_, one in pairs:
            for name in one.tags:
                tagged[name].append(id_)
        full = set(tags.add(tx, self._user_id, tagged))
        outcome.left += [(FULL, one.draft.fields["title"]) for id_, one in pairs if id_ in full]

    def _set_played(self, tx: Transaction, seconds: Mapping[int, int | None]) -> None:
        unplayed = update(tables.marks).where(
            mark.user_id == self._user_id, mark.played_seconds.is_(None)
        )
        for id_, played in seconds.items():
            if played is not None:
                moved = unplayed.where(mark.article_id == id_).values(played_seconds=played)
                change_log.note_articles(tx, tx.rows(moved.returning(*marks.KEY)))


def _row(tx: Transaction, one: Entry, id_: int) -> Row:
    came = one.created_at or one.draft.fields["published_at"] or tx.now
    return one.draft.as_row(id_, max(EPOCH, min(came, tx.now)))


def _is_private(entry: Entry) -> bool:
    """An article of a feed that is not known may be of a private one."""
    if entry.is_private is not None:
        return entry.is_private
    return not entry.origin.url or holds_secret(Address(entry.origin.url))

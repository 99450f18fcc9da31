"""The only writes to articles. Each keeps the search index and the marks in step.

The caller has locked the sources.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import delete, select

from models.database import Transaction
from models.polling.fingerprints import Fingerprint
from models.reading import arrivals, marks, search
from models.sync import change_log
from models.tables import articles, feeds, missed_articles, tombstones, users
from models.text.characters import MAX_DESCRIPTION, shorten


@dataclass(frozen=True, slots=True)
class Draft:
    """An article as it will be stored."""

    source_id: int
    fingerprint: Fingerprint
    guid: str
    title: str
    link: str | None
    author: str | None
    description: str
    content: str
    html: str
    image_url: str | None
    audio_url: str | None
    comment_link: str | None
    published_at: datetime | None
    words: str  # search.words_of(title, content), worked out before the transaction

    def as_row(self, article_id: int, created_at: datetime) -> dict[str, Any]:
        repeats_content = self.description == shorten(self.content, MAX_DESCRIPTION)
        return {
            "id": article_id,
            "source_id": self.source_id,
            **self.fingerprint.as_row(),
            "timeline_at": min(self.published_at or created_at, created_at),
            "published_at": self.published_at,
            "created_at": created_at,
            "guid": self.guid,
            "title": self.title,
            "link": self.link,
            "author": self.author,
            "image_url": self.image_url,
            "audio_url": self.audio_url,
            "comment_link": self.comment_link,
            "description": None if repeats_content else self.description,
            "content": self.content,
            "html": self.html,
        }


def store(
    tx: Transaction,
    new: Mapping[int, Draft],
    edited: Mapping[int, Draft],
    listed: Mapping[int, Draft],
) -> dict[int, list[int]]:
    """All by article ID. Those of `listed` that are pruned come back if a feed has missed them.

    Returns the IDs of the articles that each feed got.
    """
    revived = _revive(tx, listed)
    stored_at = select(articles.c.id, articles.c.created_at).where(tx.among(articles.c.id, edited))
    edits = [edited[id_].as_row(id_, at) for id_, at in (tx.rows(stored_at) if edited else ())]
    additions = [draft.as_row(id_, tx.now) for id_, draft in {**revived, **new}.items()]
    search.unindex(tx, edited)
    tx.update_many(articles, edits)
    tx.insert_many(articles, additions)
    tx.index_words({id_: draft.words for id_, draft in {**edited, **revived, **new}.items()})
    # Last, since this locks users, whose own requests then wait for the commit.
    offers = arrivals.to_followers(tx, [row for row in additions if row["id"] in new])
    offers += arrivals.missed(tx, tx.among(articles.c.id, revived)) if revived else []
    holders = marks.holders(tx, edited)
    tx.lock_rows(users, {*holders, *(offer.user_id for offer in offers)})
    marks.follow_edits(tx, {row["id"]: row["timeline_at"] for row in edits})
    return arrivals.make_marks(tx, offers)


def _revive(tx: Transaction, listed: Mapping[int, Draft]) -> dict[int, Draft]:
    """Delete the tombstones that an active feed has missed, and return their articles."""
    if not listed:
        return {}
    missed = select(missed_articles.c.article_id).join_from(missed_articles, feeds)
    is_wanted = missed.where(
        missed_articles.c.article_id == tombstones.c.id,
        feeds.c.source_id == tombstones.c.source_id,
        ~feeds.c.paused,
    ).exists()
    wanted = delete(tombstones).where(tx.among(tombstones.c.id, listed), is_wanted)
    rows = tx.rows(wanted.returning(*tombstones.c["id", "identity", "ordinal"]))
    # The tombstone's own place among its source's identities is known to be free.
    return {
        id_: replace(
            listed[id_],
            fingerprint=replace(listed[id_].fingerprint, identity=identity, ordinal=ordinal),
        )
        for id_, identity, ordinal in rows
    }


def rename(tx: Transaction, renamed: Sequence[tuple[int, Draft]]) -> None:
    """The articles are unchanged but for their guids."""
    rows = [{"id": id_, "guid": draft.guid, **draft.fingerprint.as_row()} for id_, draft in renamed]
    tx.update_many(articles, rows)
    change_log.note_for_holders(tx, [id_ for id_, _ in renamed])


def remove(tx: Transaction, ids: Collection[int]) -> None:
    """The caller has also locked the users who have marks for them."""
    if ids:
        marks.withdraw(tx, ids)
        search.unindex(tx, ids)
        tx.run(delete(articles).where(tx.among(articles.c.id, ids)))

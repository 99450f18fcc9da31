"""Repairs to full text, which 1.1.0 kept once for all users."""

from collections.abc import Sequence

from sqlalchemy import delete, exists, select, true, update

from models.articles import indexing
from models.database import Transaction, tables
from models.database.tables.job import JobStatus
from models.features.full_text import full_text
from models.features.full_text.tables import full_texts
from models.features.pictures.tables import kept_pictures
from models.library.marks import marks
from models.system import global_settings

mark = tables.marks.c
kept, text = kept_pictures.c, full_texts.c
PAGES = select(tables.page_texts.c.id)  # the migration gave each the ID of its article
WITHDRAWN = "The page may have been read with another user's credentials. Fetch it again."


def index_apart(tx: Transaction, ids: Sequence[int]) -> None:
    """An article's own document held its page's words, so everyone's searches found them."""
    documents = indexing.as_indexed(tx, ids)
    tx.unindex_words(ids, lambda: {id_: documents[-id_] for id_ in ids})
    tx.index_words(documents)


def take_back_borrowed(tx: Transaction, ids: Sequence[int]) -> None:
    """Withdraw pages from users who came after someone who may have read them with a secret.

    Who read a page was not noted. So it is fetched anew, but a star keeps the one that it has.
    """
    first, its_feed = tables.marks.alias().c, tables.feeds.alias().c
    had_secret = exists().where(
        first.article_id == mark.article_id,
        first.wants_full_text,
        first.arrived_at < mark.arrived_at,
        its_feed.id == first.feed_id,
        its_feed.is_private,
    )
    later = select(mark.user_id, mark.article_id).where(tx.among(mark.article_id, ids), had_secret)
    rows = tx.rows(later.where(mark.wants_full_text, ~mark.starred))
    tx.lock_rows(tables.users, [row.user_id for row in rows])
    for user_id, id_ in rows:
        theirs = update(full_texts).where(tx.of_user(full_texts, user_id, [id_]))
        tx.run(theirs.values(status=JobStatus.FAILED, error=WITHDRAWN))
        marks.give_page(tx, user_id, id_, None)
        tx.run(delete(kept_pictures).where(kept.article_id == id_, kept.user_id == user_id))
        full_text.want(tx, user_id, [id_])


def fetch_for_old_stars(tx: Transaction, user_ids: Sequence[int]) -> None:
    """Stars that were imported, or set in 1.0.0, have kept nothing."""
    tx.lock_rows(tables.users, user_ids)
    for user_id in user_ids if global_settings.keeps_starred_pages(tx) else ():
        bare = (mark.user_id == user_id, mark.starred == true(), ~mark.wants_full_text)
        marks.tell_of_stars(tx, user_id, tx.column(select(mark.article_id).where(*bare)))

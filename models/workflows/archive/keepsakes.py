"""Restoring the pages and pictures of imported articles, and fetching those that stars lack."""

from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import delete, select, update

from models.articles import page_texts
from models.articles.page_texts import PageText
from models.database import Transaction, tables
from models.database.tables.job import JobStatus
from models.features.full_text import full_text
from models.features.pictures import kept_pictures
from models.system import change_log
from models.workflows.archive.entries import Entry, Failure
from models.workflows.archive.records import UNFETCHED

kept, mark, text = tables.kept_pictures.c, tables.marks.c, tables.full_texts.c


def discard_pages(tx: Transaction, user_id: int, ids: Collection[int]) -> None:
    """Undo what was fetched for these articles. Those that a rule has starred keep theirs."""
    if ids:
        theirs = (tx.unindexed(mark.user_id) == user_id, tx.among(mark.article_id, ids))
        unwanted = update(tables.marks).where(*theirs, ~mark.starred).values(wants_full_text=False)
        ids = tx.column(unwanted.returning(mark.article_id))
        tx.run(delete(tables.full_texts).where(full_text.of_user(tx, user_id, ids)))


def restore_pages(
    tx: Transaction, user_id: int, entries: Mapping[int, Entry], new_stars: Collection[int]
) -> None:
    """The entries are by article. What an earlier star of the user's has kept stays as it is."""
    theirs = full_text.of_user(tx, user_id, entries)
    # No rule is to run over what an import has brought.
    tx.run(update(tables.full_texts).where(theirs).values(matched_views=None, is_news=False))
    settled = select(text.article_id).where(theirs, text.status != JobStatus.PENDING)
    stays = set(tx.column(settled)).difference(new_stars)
    pages = {
        id_: entry.full_text
        for id_, entry in entries.items()
        if entry.full_text and id_ not in stays
    }
    rows = [
        {"article_id": id_, "user_id": user_id, **_columns(tx, id_, page)}
        for id_, page in pages.items()
    ]
    if rows:
        tx.run(delete(tables.full_texts).where(full_text.of_user(tx, user_id, pages)))
        tx.insert_many(tables.full_texts, rows)
        held = (tx.unindexed(mark.user_id) == user_id, tx.among(mark.article_id, pages))
        tx.run(update(tables.marks).where(*held).values(wants_full_text=True))
        change_log.note_articles(tx, ((user_id, id_) for id_ in pages))
    if unfetched := [n for n, row in zip(pages, rows, strict=True) if row["error"] == UNFETCHED]:
        full_text.want(tx, user_id, unfetched)
    bare = [id_ for id_ in new_stars if not (entries[id_].full_text or entries[id_].pictures)]
    full_text.want_for_stars(tx, user_id, bare)


def _columns(tx: Transaction, article_id: int, page: PageText | Failure) -> dict[str, object]:
    if isinstance(page, Failure):
        failed = {"status": JobStatus.FAILED, "error": page.reason}
        return {**failed, "page_id": None, "star_html": page.html}
    page_id = page_texts.store(tx, article_id, page)
    return {"status": JobStatus.READY, "error": None, "page_id": page_id, "star_html": None}


def restore_pictures(
    tx: Transaction, user_id: int, entries: Mapping[int, Entry]
) -> Iterator[Entry]:
    """Keep the pictures of starred entries. Yields the entries whose pictures find no room."""
    for id_, entry in entries.items():
        if not (entry.starred and entry.pictures):
            continue
        theirs = select(kept.url_key).where(kept.article_id == id_, kept.user_id == user_id)
        if not (missing := entry.pictures.keys() - tx.column(theirs)):
            continue
        size = sum(len(entry.pictures[key].content) for key in missing)
        if size > kept_pictures.room(tx, user_id, id_):
            yield entry
            continue
        for key in missing:
            kept_pictures.add(tx, user_id, id_, key, entry.pictures[key])
        kept_pictures.make_room(tx, user_id)

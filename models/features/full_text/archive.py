"""An article's `full_text` in an archive."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import select

from models.articles import page_texts
from models.articles.page_texts import PageText
from models.base.records import Part, Short
from models.database import Database, Transaction, tables
from models.database.backend import AnyRow
from models.database.tables.job import JobStatus
from models.feature import Restoring
from models.features.full_text import full_text
from models.features.full_text.tables import full_texts
from models.library.marks import marks

UNFETCHED = "The page had not been fetched when the account was exported."
mark, page, text = tables.marks.c, tables.page_texts.c, full_texts.c


class FullText(Part):
    html: str | None = None  # with an error, a star's copy of the feed's body
    error: Short | None = None
    image_url: Short | None = None


@dataclass(frozen=True)
class NoText:
    """What an imported `FullText` with an error is once it has been cleaned."""

    reason: str
    html: str | None


def export(db: Database, user_id: int, rows: Sequence[AnyRow]) -> Iterator[FullText | None]:
    with db.read() as tx:
        asked = tx.of_user(full_texts, user_id, [row.id for row in rows if row.wants_full_text])
        requests = {row.article_id: row for row in tx.rows(select(full_texts).where(asked))}
        these = tx.among(page.id, [row.page_id for row in rows if row.page_id])
        pages = {p.id: p for p in tx.rows(select(*page["id", "html", "image_url"]).where(these))}
    for row in rows:
        if found := pages.get(row.page_id):
            yield FullText(html=found.html, image_url=found.image_url)
        elif request := requests.get(row.id):
            kept = request.star_html if row.starred else None
            yield FullText(html=kept, error=request.error or UNFETCHED)
        else:
            yield None


def restore(
    tx: Transaction, into: Restoring, given: Mapping[int, PageText | NoText | None]
) -> list[tuple[int, str]]:
    """Store imported full texts. What an earlier star of the user's has kept stays."""
    user_id = into.user_id
    replaced = [id_ for id_ in into.fetched if into.is_archive or given[id_]]
    unruled = ~mark.starred | tx.among(mark.article_id, into.new_stars)  # no rule has starred them
    if ids := marks.amend(tx, user_id, replaced, unruled, wants_full_text=False, page_id=None):
        full_text.forget(tx, user_id, ids)
    if not (pages := {id_: page for id_, page in given.items() if page}):
        return []
    settled = tx.of_user(full_texts, user_id, pages) & (text.status != JobStatus.PENDING)
    for id_ in set(tx.column(select(text.article_id).where(settled))).difference(into.new_stars):
        del pages[id_]
    rows = []
    for id_, result in pages.items():
        row = {"article_id": id_, "user_id": user_id, "error": None, "star_html": None}
        if isinstance(result, NoText):
            failure = {"status": JobStatus.FAILED, "error": result.reason, "star_html": result.html}
            rows.append(row | failure)
            marks.give_page(tx, user_id, id_, None)
        else:
            rows.append(row | {"status": JobStatus.READY})
            marks.give_page(tx, user_id, id_, page_texts.store(tx, id_, result))
    full_text.forget(tx, user_id, pages)
    tx.insert_many(full_texts, rows)
    if unfetched := [
        id_ for id_, row in zip(pages, rows, strict=True) if row["error"] == UNFETCHED
    ]:
        full_text.want(tx, user_id, unfetched)
    return []

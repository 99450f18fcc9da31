"""An article's plain text and description. Where they follow from its HTML, they are not stored."""

from collections.abc import Collection

from sqlalchemy import case, select

from models.articles.drafts import filled_in
from models.base.text.plain_text import text_of
from models.database import AnyRow, Transaction
from models.database.tables import articles

article = articles.c
CONTENT = (article.content, case((article.content == "", article.html), else_="").label("html"))
DESCRIPTION = (
    article.description,
    *(case((article.description.is_(None), c), else_="").label(c.name) for c in CONTENT),
)


def content_of(row: AnyRow) -> str:
    """Return an article's plain text, from a row with the columns of `CONTENT`."""
    return str(row.content or text_of(row.html))


def description_of(row: AnyRow) -> str:
    """Return an article's description, from a row with the columns of `DESCRIPTION`."""
    return str(filled_in(row._asdict())["description"])


def column(tx: Transaction, ids: Collection[int], name: str) -> dict[int, str]:
    columns, read = (CONTENT, content_of) if name == "content" else (DESCRIPTION, description_of)
    rows = tx.rows(select(article.id, *columns).where(tx.among(article.id, ids)))
    return {row.id: read(row) for row in rows}

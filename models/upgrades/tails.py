"""Indexing anew the long articles in which PostgreSQL could miss a phrase."""

from collections.abc import Sequence

from sqlalchemy import column, select, table, text

from models.articles import indexing
from models.database import Transaction

_index = table("article_search", column("article_id"))
# A vector's size is known without unpacking it, and rules out most articles.
ARTICLES = select(_index.c.article_id).where(
    text(
        "CASE WHEN pg_column_size(words) > 500 THEN EXISTS (SELECT FROM unnest(words)"
        " WHERE cardinality(positions) >= 255 OR 16383 = ANY (positions)) END"
    )
)


def index_anew(tx: Transaction, ids: Sequence[int]) -> None:
    with indexing.reindexing(tx, ids):
        pass

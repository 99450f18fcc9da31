"""Repairs to what 1.1.0 would hide or lose: histories, views' feeds, stories and phrases."""

from collections.abc import Sequence

from sqlalchemy import column, select, table, text, update

from models.articles import indexing
from models.database import Transaction, tables
from models.database.tables.source import SourceKind
from models.features.stories import stories
from models.features.views import named_feeds
from models.features.views.tables import views
from models.library.lists import own_words
from models.library.lists.names import Names
from models.search.parsing import from_first_syntax
from models.search.terms import Query
from models.sources import storage
from models.upgrades.privacy import is_import

article, mark, source, view = tables.articles.c, tables.marks.c, tables.sources.c, views.c
RETIRED_SOURCES = select(source.id).where(source.kind == SourceKind.RETIRED)
VIEWS = select(view.id)
STORIES = select(mark.story_id).where(mark.story_id.is_not(None)).distinct()


def keep_histories(tx: Transaction, source_ids: Sequence[int]) -> None:
    imports = [id_ for id_ in source_ids if is_import(tx, id_)]
    storage.amend(tx, imports, kind=SourceKind.IMPORTED)
    imported = select(article.id).where(tx.among(article.source_id, imports))
    tx.run(update(tables.marks).where(mark.article_id.in_(imported)).values(is_history=True))


def quote_signs(tx: Transaction, view_ids: Sequence[int]) -> None:
    """Keep a view's words from being read as patterns, or as asking for their forms."""
    stored = tx.rows(select(view.id, view.query).where(tx.among(view.id, view_ids)))
    tx.update_many(views, [{"id": id_, "query": from_first_syntax(text)} for id_, text in stored])


def settle_views(tx: Transaction, user_ids: Sequence[int]) -> None:
    """Bind each view to the feeds that it names now, and note what its rule seems to have muted."""
    tx.lock_rows(tables.users, user_ids)
    for row in tx.rows(select(views).where(tx.among(view.user_id, user_ids))):
        named = named_feeds.for_saving(tx, row.user_id, row.query, None)
        tx.update_many(views, [{"id": row.id, "named_feeds": named}])
        if row.mark_read:  # only of those that can still gain a copy
            is_recent = mark.timeline_at > tx.now - stories.WITHIN
            read = select(tables.marks).where(mark.user_id == row.user_id, mark.read)
            recent = tx.rows(read.where(is_recent))
            tree = Names(tx, row.user_id).resolve(Query(row.query, named))
            muted = own_words.matcher_for(tx, row.user_id, recent, [tree]).matching(tree)
            theirs = (mark.user_id == row.user_id, tx.among(mark.article_id, muted))
            tx.run(update(tables.marks).where(*theirs).values(is_muted=True))


def part_wrong_stories(tx: Transaction, story_ids: Sequence[int]) -> None:
    """Leave in a story only what is a copy by today's rules. Marks stay as they are."""
    stories.part_non_copies(tx, mark.story_id.is_not(None) & tx.among(mark.story_id, story_ids))


_index = table("article_search", column("article_id"))
# A vector's size is known without unpacking it, and rules out most articles.
LONG_ARTICLES = select(_index.c.article_id).where(
    text(
        "CASE WHEN pg_column_size(words) > 500 THEN EXISTS (SELECT FROM unnest(words)"
        " WHERE cardinality(positions) >= 255 OR 16383 = ANY (positions)) END"
    )
)


def index_tails(tx: Transaction, ids: Sequence[int]) -> None:
    """Index anew the long articles in which PostgreSQL could miss a phrase."""
    with indexing.reindexing(tx, ids):
        pass

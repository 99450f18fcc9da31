"""Repairs to what 1.1.0 would hide or lose: imported histories, views' feeds, and wrong stories."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from sqlalchemy import select, update

from models.articles import rules, stories
from models.articles.queries import named_feeds
from models.articles.queries.names import Names
from models.articles.queries.terms import Query
from models.database import Transaction, tables
from models.system import change_log
from models.upgrades.privacy import is_import

article, mark, view = tables.articles.c, tables.marks.c, tables.views.c
RETIRED_SOURCES = select(tables.sources.c.id).where(tables.sources.c.url == "")
STORIES = select(mark.story_id).where(mark.story_id.is_not(None)).distinct()


def keep_histories(tx: Transaction, source_ids: Sequence[int]) -> None:
    imports = [id_ for id_ in source_ids if is_import(tx, id_)]
    imported = select(article.id).where(tx.among(article.source_id, imports))
    tx.run(update(tables.marks).where(mark.article_id.in_(imported)).values(is_history=True))


def settle_views(tx: Transaction, user_ids: Sequence[int]) -> None:
    """Bind each view to the feeds that it names now, and note what its rule seems to have muted."""
    tx.lock_rows(tables.users, user_ids)
    for row in tx.rows(select(tables.views).where(tx.among(view.user_id, user_ids))):
        named = named_feeds.for_saving(tx, row.user_id, row.query, None)
        tx.update_many(tables.views, [{"id": row.id, "named_feeds": named}])
        if row.mark_read:  # only of those that can still gain a copy
            recent = tx.rows(
                select(tables.marks).where(
                    mark.user_id == row.user_id,
                    mark.read,
                    mark.timeline_at > tx.now - stories.WITHIN,
                )
            )
            tree = Names(tx, row.user_id).resolve(Query(row.query, named))
            muted = rules.stored_matcher(tx, row.user_id, recent, [tree]).matching(tree)
            theirs = (mark.user_id == row.user_id, tx.among(mark.article_id, muted))
            tx.run(update(tables.marks).where(*theirs).values(is_muted=True))


def part_wrong_stories(tx: Transaction, story_ids: Sequence[int]) -> None:
    """Leave in a story only what is a copy by today's rules. Marks stay as they are."""
    members = select(*mark["user_id", "story_id", "article_id"]).where(
        mark.story_id.is_not(None), tx.among(mark.story_id, story_ids)
    )
    by_story, comparer, rows = defaultdict(list), stories.Comparer(tx), []
    for user_id, story_id, article_id in tx.rows(members):
        by_story[user_id, story_id].append(article_id)
    comparer.load([*chain(*by_story.values())])
    for (user_id, _), ids in by_story.items():
        if len(parts := _parted(ids, comparer)) > 1:
            story_of = {id_: part[0] if part[1:] else None for part in parts for id_ in part}
            rows += [{"user_id": user_id, "article_id": n, "story_id": story_of[n]} for n in ids]
            change_log.note_articles(tx, ((user_id, id_) for id_ in ids))
    tx.update_many(tables.marks, rows)


def _parted(ids: Sequence[int], comparer: stories.Comparer) -> list[list[int]]:
    parts: list[list[int]] = []
    for id_ in ids:
        joined = [p for p in parts if any(comparer.are_copies(id_, other, True) for other in p)]
        parts = [*(p for p in parts if p not in joined), sorted([id_, *chain(*joined)])]
    return parts

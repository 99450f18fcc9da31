from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Annotated

import strawberry
from strawberry import ID, argument, field

from api.graphql.binding import bind
from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.types.changes import Changes
from api.graphql.types.inputs import ArticleFilter, ArticleOrder, checked, in_utc
from api.graphql.types.paging import Connection, paged
from api.graphql.types.reading import Article
from api.graphql.types.whole import Picture, WantedPicture
from models.accounts import throttle
from models.base.errors import NotFound
from models.base.inputs import MAX_IDS, row_id
from models.base.paging import Window
from models.features.full_text import full_text
from models.features.picture_cache import cache
from models.library.lists import articles
from models.library.marks import marks
from models.workflows import changes, saving


def _mark_all_read(info: Info, given: ArticleFilter | None, up_to: datetime | None) -> list[int]:
    db, user_id = info.context.db, info.context.user.id
    return marks.mark_all_read(db, user_id, checked(info.context, given), in_utc("upTo", up_to))


def _article(info: Info, id: ID) -> Article:
    if found := articles.with_ids(info.context.db, info.context.user.id, [row_id(id)]):
        return Article.all_of(found)[0]
    raise NotFound("You have no article with this id.")


@strawberry.type
class Queries:
    @field(description="Null unless you follow its feed, or it has your star, tag or note.")
    def article(self, info: Info, id: ID) -> Article | None:
        found = articles.with_ids(info.context.db, info.context.user.id, [row_id(id)])
        return next(iter(Article.all_of(found)), None)

    @field(description="The articles of your feeds, and those with your star, tag or note.")
    @paged
    def articles(
        self,
        info: Info,
        *,
        filter: ArticleFilter | None = None,
        order: ArticleOrder = ArticleOrder.NEWEST,
        part: Window,
    ) -> Connection[Article]:
        db, user_id, wanted = info.context.db, info.context.user.id, checked(info.context, filter)
        part = replace(part, in_usual_order=order is ArticleOrder.NEWEST)
        page = articles.page(db, user_id, wanted, part)
        count = partial(articles.count, db, user_id, wanted)
        return Connection(nodes=Article.all_of(page.rows), page=page, count=count)

    @field(
        description="What you have marked read, the latest first. What a rule muted is not here."
    )
    @paged
    def recently_read(self, info: Info, part: Window) -> Connection[Article]:
        page = articles.recently_read(info.context.db, info.context.user.id, part)
        return Connection.of(page, Article.all_of(page.rows))

    @field(
        description="What changed since a cursor, for clients that keep a copy. Without one: no"
        " changes, and the cursor of now. One that is too old is RESYNC_REQUIRED.",
        metadata=priced(longest=MAX_IDS, shared_by=2),
    )
    def changes(
        self,
        info: Info,
        after: Annotated[str | None, argument(description="The last answer's `cursor`.")] = None,
        first: Annotated[int, argument(description="At most this many: 1 to 1,000.")] = 500,
    ) -> Changes:
        return Changes.of(changes.since(info.context.db, info.context.user.id, after, first))


@strawberry.type
class Mutations:
    @field(
        description="Queues it, or tries a failed one again; watch `fullText`. At most 100 in ten"
        " minutes."
    )
    def fetch_full_text(self, info: Info, article_id: ID) -> Article:
        db, user_id = info.context.db, info.context.user.id
        throttle.FULL_TEXTS.spend(db, str(user_id))
        full_text.ask(db, user_id, row_id(article_id))
        return _article(info, article_id)

    @field(
        description="Has the worker fetch up to 50 pictures of your articles, and tells how far"
        " each is. Call it again for those that are PENDING. Unknown articles are passed over.",
        metadata=priced(flat=1000, length=50),
    )
    def fetch_pictures(self, info: Info, wanted: list[WantedPicture]) -> list[Picture]:
        given = [cache.Wanted(row_id(one.article_id), one.url, one.is_awaited) for one in wanted]
        found = cache.ask(info.context.db, info.context.user.id, given)
        return [bind(Picture, state) for state in found]

    @field(
        description="Keeps a web page in your feed of the kind SAVED. It returns at once;"
        " `fullText` tells when the page has been read. A page that is saved already only gains the"
        " tags. It counts toward the limit of `fetchFullText`."
    )
    def save_page(self, info: Info, url: str, tags: list[str] | None = None) -> Article:
        saved = saving.save(info.context.db, info.context.user.id, url, tags or ())
        return _article(info, ID(str(saved)))

    @field(description="Deletes a saved page, with its star, tags and notes.")
    def remove_saved_page(self, info: Info, article_id: ID) -> bool:
        saving.remove(info.context.db, info.context.user.id, row_id(article_id))
        return True

    @field(description="Notes how far you have played its recording, for your other devices.")
    def set_played(self, info: Info, article_id: ID, seconds: int) -> Article:
        marks.set_played(info.context.db, info.context.user.id, row_id(article_id), seconds)
        return _article(info, article_id)

    @field(
        description="Sets, never toggles, so a retry is safe. At most 1,000 ids; unknown ones are"
        " passed over. Returns the articles as they now are.",
        metadata=priced(length_of="ids", longest=MAX_IDS),
    )
    def mark_articles(
        self, info: Info, ids: list[ID], read: bool | None = None, starred: bool | None = None
    ) -> list[Article]:
        db, user_id, wanted = info.context.db, info.context.user.id, [row_id(id_) for id_ in ids]
        # An article whose feed is gone leaves the user's sight with its star, so it is read first.
        before = articles.with_ids(db, user_id, wanted) if starred is False else None
        marks.set_marks(db, user_id, wanted, read, starred)
        if before is None:
            return Article.all_of(articles.with_ids(db, user_id, wanted))
        return Article.all_of(
            [replace(row, starred=False, read=row.read if read is None else read) for row in before]
        )

    @field(
        description="Returns how many changed. Articles that became visible after `upTo` stay"
        " unread, so pass the `server.now` of the query that loaded the list.",
        metadata=priced(flat=1000),
    )
    def mark_all_read(
        self, info: Info, filter: ArticleFilter | None = None, up_to: datetime | None = None
    ) -> int:
        return len(_mark_all_read(info, filter, up_to))

    @field(
        description="Like `markAllRead`, but returns the articles that changed, so that"
        " `markArticles` can undo it.",
        metadata=priced(flat=10_000),
    )
    def mark_all_read_with_ids(
        self, info: Info, filter: ArticleFilter | None = None, up_to: datetime | None = None
    ) -> list[ID]:
        return [ID(str(id_)) for id_ in _mark_all_read(info, filter, up_to)]

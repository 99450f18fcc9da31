"""Feeds and articles, which refer to each other."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import partial

import strawberry
from strawberry import ID, field

from api.graphql.batch_loader import BatchLoader
from api.graphql.binding import bind
from api.graphql.context import Context, Info
from api.graphql.cost import priced
from api.graphql.types.fetching import FetchError, SyncLog
from api.graphql.types.inputs import (
    CONTENT_SELECTOR,
    FULL_TEXT,
    HIDE_FROM_UNREAD,
    KEEP_DAYS,
    PAUSED,
    PRIVATE,
    ArticleFilter,
    ArticleOrder,
    checked,
    language_of,
)
from api.graphql.types.matches import Matches, matches_in
from api.graphql.types.node import Node
from api.graphql.types.paging import After, Before, Connection, First, Last, PageSize, window
from api.graphql.types.selectors import FeedKind, Selectors
from api.graphql.types.whole import Enclosure, FullText, Picture
from models.base import mail, selectors
from models.base.errors import TooComplex
from models.base.paging import Page, Window
from models.database.tables.source import FeedStatus
from models.features.full_text import full_text
from models.features.full_text.full_text import KeptStatus
from models.features.icons import icons
from models.features.mail import addresses as mail_addresses
from models.features.mail import contents as mail_contents
from models.features.notes import notes
from models.features.picture_cache import cache, named
from models.features.pictures import kept_pictures
from models.library.feeds import feeds, folders
from models.library.feeds.feeds import FeedActivity
from models.library.lists import articles
from models.library.lists.details import Details
from models.sources import sync_logs


class _CopiesLoader(BatchLoader[articles.Article]):
    """A story can have more copies than are priced, which nesting would multiply."""


class _NotedLoader(BatchLoader[articles.Article]):
    """An article can have more notes than are priced, too."""


@strawberry.type(description="One item of a feed, with your marks.")
class Article(Node):
    id: ID
    guid: str = field(description="The publisher's ID, else the link. Not always unique.")
    title: str = field(description='Plain text; "Untitled" where the feed gives none.')
    link: str | None = field(description="The article's web page.")
    author: str | None
    image_url: str | None = field(description="From the feed, else from the article's page.")
    audio_url: str | None = field(description="A podcast's episode.")
    comment_link: str | None
    published_at: datetime | None = field(description="Published, else updated, as the feed says.")
    created_at: datetime = field(description="When it arrived here.")
    read: bool
    starred: bool = field(description="A starred article outlives pruning, and its feed.")
    played_seconds: int | None = field(description="Where you stopped its recording.")
    read_at: datetime | None = field(
        description="Null unless you read it, at a time that is known."
    )
    starred_at: datetime | None = field(description="Null unless starred, at a time that is known.")
    row: strawberry.Private[articles.Article]
    loader: strawberry.Private[BatchLoader[articles.Article]]

    @field(description="Null for an article with a star, tag or note whose feed was removed.")
    def feed(self, info: Info) -> "Feed | None":
        def for_all(rows: Sequence[articles.Article]) -> dict[int | None, Feed]:
            ids = {row.feed_id for row in rows if row.feed_id}
            found = feeds.with_ids(info.context.db, info.context.user.id, ids)
            return {feed.row.id: feed for feed in Feed.all_of(found)}

        return self.loader.load("feed", for_all).get(self.row.feed_id)

    @field(description="Also once the feed is removed. Null if 1.0.0 removed it.")
    def feed_title(self, info: Info) -> str | None:
        return feed.title if (feed := self.feed(info)) else self.row.former_feed_title

    @field(description="The summary, else the body, as plain text of at most 5,000 characters.")
    def description(self, info: Info) -> str:
        return self._text(info, "description")

    @field(description="The body as plain text.", metadata=priced(each=10))
    def content(self, info: Info) -> str:
        return self._text(info, "content")

    @field(
        description="The body, sanitised and with absolute URLs: safe to put in a page.",
        metadata=priced(each=10),
    )
    def html(self, info: Info) -> str:
        return self._shown(info, self._text(info, "html"))

    @field(description="False where `title` is only the placeholder.")
    def has_title(self, info: Info) -> bool:
        return self.row.id not in self._details(info).first_words

    @field(description="What to show in a list: the title, else the first words, else `title`.")
    def headline(self, info: Info) -> str:
        return self._details(info).headline(self.row)

    @field(
        description="Where a query's words and patterns stand. Both arguments are as in"
        " `ArticleFilter`.",
        metadata=priced(each=20),
    )
    def matches(self, info: Info, query: str, word_forms: str | None = None) -> Matches:
        return matches_in(info.context, self.row, self.loader, query, language_of(word_forms))

    @field(description="The publisher's.")
    def categories(self, info: Info) -> list[str]:
        return self._details(info).categories(self.row)

    @field(description="Yours, by name. A tag keeps an article as a star does.")
    def tags(self, info: Info) -> list[str]:
        return self._details(info).tags[self.row.id]

    @field(
        description="Yours, oldest first. A note keeps an article as a star does.",
        metadata=priced(length=5),
    )
    def notes(self, info: Info) -> list["Note"]:
        def for_all(rows: Sequence[articles.Article]) -> dict[int, list[notes.Note]]:
            with info.context.db.read() as tx:
                return notes.of_articles(tx, info.context.user.id, [row.id for row in rows])

        if isinstance(self.loader, _NotedLoader):
            raise TooComplex("Ask for `notes` once: a note's article has the same notes.")
        found = self.loader.load("notes", for_all)
        noted = self.loader.load(
            "noted", lambda rows: _NotedLoader([r for r in rows if found[r.id]])
        )
        [article] = Article.all_of([self.row], noted)
        return [bind(Note, row, article=article) for row in found[self.row.id]]

    @field(
        description="The same story in your other feeds, oldest first.", metadata=priced(length=10)
    )
    def copies(self, info: Info) -> list["Article"]:
        def for_all(rows: Sequence[articles.Article]) -> dict[int, list[Article]]:
            found = articles.copies(info.context.db, info.context.user.id, rows)
            loader = _CopiesLoader([row for story in found.values() for row in story])
            return {id_: Article.all_of(story, loader) for id_, story in found.items()}

        if isinstance(self.loader, _CopiesLoader):
            raise TooComplex("Ask for `copies` once: the copies of a copy are the same story.")
        return self.loader.load("copies", for_all)[self.row.id]

    @field(description="In the feed's order.", metadata=priced(length=3))
    def enclosures(self, info: Info) -> list[Enclosure]:
        return [bind(Enclosure, file) for file in self._details(info).enclosures(self.row)]

    @field(description="Null until you ask for it: by `fetchFullText`, `Feed.fullText` or a star.")
    def full_text(self, info: Info) -> FullText | None:
        states = self.loader.load("states", partial(full_text.states, info.context.db))
        state = states.get(self.row.id)
        return bind(FullText, state, row=self.row, loader=self.loader) if state else None

    @field(
        description="The best body that there is. The pictures that your star keeps have paths on"
        " this server, which need your token or cookie.",
        metadata=priced(each=10),
    )
    def kept_html(self, info: Info) -> str:
        def for_all(rows: Sequence[articles.Article]) -> dict[int, str]:
            db, user_id = info.context.db, info.context.user.id
            return kept_pictures.in_bodies(db, user_id, full_text.best_bodies(db, rows))

        body = self.loader.load_body("kept", self.row, for_all).get(self.row.id, "")
        return self._shown(info, info.context.signed_in.shown_body(self.row.guid, body))

    @field(
        description="For a list: what your star keeps, else `imageUrl`, else an episode's feed's"
        " picture, else the body's first that is no ornament. A newsletter has none.",
        metadata=priced(each=5),
    )
    def thumbnail(self, info: Info) -> Picture | None:
        def for_all(rows: Sequence[articles.Article]) -> dict[int, cache.State]:
            db, user_id = info.context.db, info.context.user.id
            chosen = named.thumbnails(db, user_id, rows)
            states = cache.states(db, user_id, set(chosen.values()))
            return {id_: states[url] for id_, url in chosen.items()}

        found = self.loader.load_body("thumbnail", self.row, for_all).get(self.row.id)
        return bind(Picture, found) if found else None

    @field(
        description="Those of its pictures that are READY. `fetchPictures` asks for the others.",
        metadata=priced(each=10, length=5),
    )
    def pictures(self, info: Info) -> list[Picture]:
        def for_all(rows: Sequence[articles.Article]) -> dict[int, list[cache.State]]:
            db, caller = info.context.db, info.context.signed_in
            rows = [row for row in rows if caller.sees_passwords or not mail.came_by_mail(row.guid)]
            listed = named.of_articles(db, caller.user.id, rows)
            states = cache.states(db, caller.user.id, set[str]().union(*listed.values()))
            return {id_: [states[url] for url in its] for id_, its in listed.items()}

        found = self.loader.load_body("pictures", self.row, for_all).get(self.row.id, [])
        return [bind(Picture, state) for state in found if state.src]

    @field(
        description="Unless KEPT, `keptHtml` is the star's copy of the feed's body, and"
        " `fullText.error` tells why it FAILED. Null without a star, or if no page was asked for."
    )
    def kept_status(self, info: Info) -> KeptStatus | None:
        states = self.loader.load("states", partial(full_text.states, info.context.db))
        return full_text.kept_status(self.row, states.get(self.row.id))

    @field(
        description="Of a newsletter's message: the web or `mailto:` address in its"
        " List-Unsubscribe, for a person to open. Null for a READ token."
    )
    def unsubscribe_url(self, info: Info) -> str | None:
        def for_all(rows: Sequence[articles.Article]) -> dict[int, str]:
            ids = [row.id for row in rows]
            return mail_contents.unsubscribe_urls(info.context.db, info.context.user.id, ids)

        may_see = info.context.signed_in.sees_passwords and mail.came_by_mail(self.row.guid)
        return self.loader.load("unsubscribe", for_all).get(self.row.id) if may_see else None

    def _shown(self, info: Info, body: str) -> str:
        return mail_contents.with_paths(info.context.db, self.row.id, body)

    def _details(self, info: Info) -> Details:
        return self.loader.load("details", partial(Details, info.context.db))

    def _text(self, info: Info, name: str) -> str:
        part = self.loader.load_body("texts", self.row, partial(Details, info.context.db))
        return info.context.signed_in.shown_body(
            self.row.guid, part.column(name).get(self.row.id) or ""
        )

    @staticmethod
    def all_of(
        rows: Sequence[articles.Article], loader: BatchLoader[articles.Article] | None = None
    ) -> list["Article"]:
        loader = loader or BatchLoader(rows)
        return [bind(Article, row, row=row, loader=loader) for row in rows]


@strawberry.type(description="A remark on an article, a passage marked in it, or both.")
class Note:
    id: ID
    article: Article
    quote: str | None = field(description="The passage, as plain text.")
    text: str = field(description="Plain text. Empty where a passage is only marked.")
    created_at: datetime


@strawberry.type(description="One user's subscription.")
class Feed(Node):
    id: ID
    title: str = field(description="The user's name for it, else the publisher's, else the host.")
    custom_title: str | None = field(description="The user's name for it, if they gave one.")
    site_url: str | None = field(description="The publisher's web site.")
    description: str | None = field(description="The publisher's, as plain text.")
    interval_minutes: int | None = field(description="Null follows the server's default.")
    paused: bool = field(description=PAUSED)
    keep_days: int | None = field(description=KEEP_DAYS)
    full_text: bool = field(description=FULL_TEXT)
    content_selector: str | None = field(description=CONTENT_SELECTOR)
    hide_from_unread: bool = field(description=HIDE_FROM_UNREAD)
    is_private: bool = field(description=PRIVATE)
    image_url: str | None = field(
        description="The picture that the feed names, at its publisher's."
    )
    status: FeedStatus
    error: FetchError | None = field(description="Of the last attempt, if it failed.")
    attempts: int = field(description="Failures in a row.")
    last_fetched_at: datetime | None = field(description="The last attempt, whatever came of it.")
    last_success_at: datetime | None
    next_fetch_at: datetime | None = field(description="Null while paused, blocked or given up on.")
    unread_count: int
    created_at: datetime
    row: strawberry.Private[feeds.Feed]
    loader: strawberry.Private[BatchLoader[feeds.Feed]]

    @field(
        description="Where it is fetched; follows permanent redirects and discovery. A READ token"
        " gets `***` for its password."
    )
    def url(self, info: Info) -> str:
        return info.context.signed_in.shown_url(self.row.url)

    @field
    def kind(self) -> FeedKind:
        return FeedKind[self.row.kind]

    @field(
        description="Of a MAIL feed: the address to give to a newsletter. Null for a READ token,"
        " and while the server has no mailbox."
    )
    def mail_address(self, info: Info) -> str | None:
        if not info.context.signed_in.sees_passwords:
            return None
        for_all = partial(mail_addresses.of_feeds, info.context.db)
        return self.loader.load("mail", for_all).get(self.row.id)

    @field(description="Of a PAGE or JSON feed, once they are given or found.")
    def selectors(self) -> Selectors | None:
        return Selectors.of(selectors.Selectors.read(self.row.selectors))

    @field(description="By name.")
    def folders(self, info: Info) -> list[str]:
        def for_all(rows: Sequence[feeds.Feed]) -> dict[int, list[str]]:
            with info.context.db.read() as tx:
                return folders.of_feeds(tx, [row.id for row in rows])

        return self.loader.load("folders", for_all)[self.row.id]

    @field(description="The timeline date of its newest article.")
    def last_article_at(self, info: Info) -> datetime | None:
        return self.loader.load(
            "last", lambda rows: feeds.last_article_dates(info.context.db, [r.id for r in rows])
        ).get(self.row.id)

    @field(description="The values are never given back.")
    def header_names(self) -> list[str]:
        return list(self.row.address.header_values())

    @field(description="A path on this server, which needs no token.")
    def icon_url(self, info: Info) -> str | None:
        path = icons.path_of(self.row.icon_name)
        return path and info.context.db.settings.base_path + path

    @field(description="Why `refresh` and `resetFeed` cause no fetch now: a pause, or Retry-After.")
    def waiting_because(self, info: Info) -> str | None:
        return self.row.waiting_because(self.waits_until(info))

    @field(description="The end of a wait that its site has asked for, here or at another feed.")
    def waits_until(self, info: Info) -> datetime | None:
        return self.loader.load("waits", partial(feeds.waits, info.context.db)).get(self.row.id)

    @field
    def activity(self, info: Info) -> FeedActivity:
        return self.row.activity(info.context.db.now())

    @field(description="No success for over twice its interval. A paused feed is never stale.")
    def stale(self, info: Info) -> bool:
        return self.row.is_stale(info.context.db.now())

    @field(description="One per attempt, newest first. At least the last 50 are kept.")
    def sync_logs(self, info: Info, first: First = 20) -> list[SyncLog]:
        def for_all(rows: Sequence[feeds.Feed]) -> dict[int, list[SyncLog]]:
            logs = defaultdict(list)
            for log in sync_logs.latest(info.context.db, [row.source_id for row in rows], first):
                logs[log.source_id].append(SyncLog.of(log))
            return logs

        return self.loader.load(("logs", first), for_all)[self.row.source_id]

    @field(description="Like `Query.articles`, within this feed.")
    def articles(
        self,
        info: Info,
        filter: ArticleFilter | None = None,
        order: ArticleOrder = ArticleOrder.NEWEST,
        first: PageSize = 20,
        after: After = None,
        last: Last = None,
        before: Before = None,
    ) -> Connection[Article]:
        part = window(first, after, last, before, order is ArticleOrder.NEWEST)
        return self.loader.load(
            (part, repr(filter)),
            lambda rows: _articles_of(info.context, [row.id for row in rows], filter, part),
        )[self.row.id]

    @staticmethod
    def all_of(rows: Sequence[feeds.Feed]) -> list["Feed"]:
        loader = BatchLoader(rows)
        return [
            bind(
                Feed,
                row,
                error=FetchError.of(row.error_code, row.shown_error, row.error_http_status),
                next_fetch_at=None if row.paused else row.due_at,
                row=row,
                loader=loader,
            )
            for row in rows
        ]

    @staticmethod
    def of(row: feeds.Feed) -> "Feed":
        return Feed.all_of([row])[0]


def _articles_of(
    context: Context, feed_ids: list[int], given: ArticleFilter | None, part: Window
) -> dict[int, Connection[Article]]:
    db, user_id, wanted = context.db, context.user.id, checked(context, given)
    pages = articles.pages_of_feeds(db, user_id, feed_ids, wanted, part)
    loader = BatchLoader([row for page in pages.values() for row in page.rows])

    def connection(feed_id: int, page: Page[articles.Article]) -> Connection[Article]:
        def count() -> int:
            return loader.load(
                "counts", lambda _: articles.counts_of_feeds(db, user_id, feed_ids, wanted)
            )[feed_id]

        return Connection(nodes=Article.all_of(page.rows, loader), page=page, count=count)

    return {feed_id: connection(feed_id, page) for feed_id, page in pages.items()}

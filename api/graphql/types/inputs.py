from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from enum import Enum

import strawberry
from strawberry import ID, UNSET, field

from api.graphql.context import Context
from api.graphql.types.selectors import FeedKind, SelectorsInput
from models.base.errors import BadInput
from models.base.inputs import row_id
from models.base.times import as_utc
from models.database.tables.source import FeedStatus
from models.features.views import views
from models.library.lists import selection

URL = "A feed's or a site's address, or a handle. Without a scheme, https:// is assumed."
TITLE = "Your own name for the feed, of at most 255 characters."
FOLDERS = "Any number of folder names. A folder exists while a feed is in it."
INTERVAL = "Minutes between fetches: 1 to 10,080. Null follows the server's default."
FULL_TEXT = "Fetches each new article's page for its whole text, which apps get as the body."
CONTENT_SELECTOR = (
    "Where on an article's page its full text is, if the guess is wrong: a CSS selector of at most"
    " 500 characters. All that it matches is the text."
)
HIDE_FROM_UNREAD = (
    "Leaves its articles out of the list and the count of all unread articles. Its own list, its"
    " folders, views and searches have them."
)
PAUSED = "A paused feed gets nothing new. What it has missed comes when it is resumed."
KEEP_DAYS = (
    "Keeps this feed's articles longer than `pruneDays`: up to 36,500. 0 is for ever. Any other new"
    " number also applies to its imported articles, which are else kept."
)
PRIVATE = (
    "Its articles are in no public feed. True by itself where its address or headers hold a secret."
)


def row_ids(ids: Iterable[ID] | None) -> list[int] | None:
    return None if ids is None else [row_id(id_) for id_ in ids]


def optional_id(id_: ID | None) -> int | None:
    return None if id_ is None else row_id(id_)


def in_utc(name: str, time: datetime | None) -> datetime | None:
    """Convert a time to UTC, taking a time without a zone to be in UTC already."""
    if time is None:
        return None
    try:
        return as_utc(time)
    except OverflowError:
        raise BadInput(name, "is outside the years 1 to 9999.") from None


@strawberry.enum(
    description="By timeline date: the earlier of `publishedAt`, if any, and `createdAt`."
)
class ArticleOrder(Enum):
    NEWEST = "NEWEST"
    OLDEST = "OLDEST"


@strawberry.input(
    description="Settles which feeds a query's `feed:` names mean where titles are alike. Give one"
    " field. Other names go by today's titles."
)
class NamesFrom:
    view_id: ID | None = field(default=None, description="Its names keep their feeds.")
    feed_id: ID | None = field(default=None, description="Its title means this feed alone.")


def checked_names(given: NamesFrom | None) -> views.NamesFrom | None:
    if given is None:
        return None
    return views.NamesFrom(optional_id(given.view_id), optional_id(given.feed_id))


@strawberry.input(description="An article has to meet every field that is given.")
class ArticleFilter:
    ids: list[ID] | None = field(default=None, description="At most 1,000.")
    feed_ids: list[ID] | None = field(default=None, description="In any of these feeds.")
    folder: str | None = field(default=None, description="In a feed of this folder.")
    under_folder: str | None = field(
        default=None, description="In a feed of this folder, or of one below it: `Tech/Python`."
    )
    tag: str | None = field(default=None, description="With this tag of yours, in any case.")
    read: bool | None = field(
        default=None,
        description="False lists the unread articles of the feeds that you follow; add"
        " `starred: true` or `tag` to include those whose feed was removed.",
    )
    starred: bool | None = None
    with_hidden: bool | None = field(
        default=None,
        description="Whether feeds with `hideFromUnread` are listed. By default they are, unless"
        " the filter asks for all that is unread: `read: false`, with at most `fold` and dates.",
    )
    search: str | None = field(
        default=None,
        description='Words, "phrases" and -exclusions, in title and text, in any case or accent.',
    )
    query: str | None = field(
        default=None,
        description="In the query language: `(rust OR python) -job title:migrat* is:unread`.",
    )
    word_forms: str | None = field(
        default=None,
        description="A language, such as `en` or `de-AT`. Each word of `query` that is not quoted"
        " then finds its other forms too, in that language and in English.",
    )
    names_from: NamesFrom | None = field(
        default=None, description="Reads `query` as a view would once saved, for a preview."
    )
    publishable: bool | None = field(
        default=None, description="True leaves out the articles of private feeds."
    )
    view_id: ID | None = field(default=None, description="Matches this view's query.")
    fold: bool | None = field(
        default=None, description="Lists each story once: the first match to have arrived."
    )
    since: datetime | None = field(default=None, description="Timeline date; inclusive.")
    until: datetime | None = field(default=None, description="Timeline date; exclusive.")


def language_of(word_forms: str | None) -> str | None:
    return word_forms and word_forms[:8].partition("-")[0].lower()


def checked(context: Context, given: ArticleFilter | None) -> selection.ArticleFilter:
    given = given or ArticleFilter()
    wanted = selection.ArticleFilter(
        ids=row_ids(given.ids),
        feed_ids=row_ids(given.feed_ids),
        folder=given.folder,
        under_folder=given.under_folder,
        tag=given.tag,
        read=given.read,
        starred=given.starred,
        search=given.search,
        query=given.query,
        language=language_of(given.word_forms),
        is_public=bool(given.publishable),
        fold=bool(given.fold),
        since=in_utc("since", given.since),
        until=in_utc("until", given.until),
    )
    view_id, names_from = optional_id(given.view_id), checked_names(given.names_from)
    wanted = views.narrowed(context.db, context.user.id, wanted, view_id, names_from)
    is_hiding = wanted.is_all_unread if given.with_hidden is None else not given.with_hidden
    return replace(wanted, skips_hidden=is_hiding)


@strawberry.input(description="A feed has to meet every field that is given.")
class FeedFilter:
    search: str | None = field(default=None, description="Part of the title or the address.")
    status: list[FeedStatus] | None = field(default=None, description="Any of these.")
    folder: str | None = None
    ids: list[ID] | None = field(default=None, description="At most 1,000.")


@strawberry.input(description="Sent to the feed's own origin alone. The value is never given back.")
class HeaderInput:
    name: str
    value: str


def pairs(headers: list[HeaderInput] | None) -> list[tuple[str, str]]:
    return [(header.name, header.value) for header in headers or ()]


@strawberry.input(description="A new subscription.")
class AddFeedInput:
    url: str = field(description=URL)
    title: str | None = field(default=None, description=TITLE)
    folders: list[str] | None = field(default=None, description=FOLDERS)
    interval_minutes: int | None = field(default=None, description=INTERVAL)
    headers: list[HeaderInput] | None = None
    kind: FeedKind | None = field(default=None, description="FEED by default, PAGE or JSON.")
    selectors: SelectorsInput | None = field(
        default=None, description="For a PAGE or JSON. Without any, the best list is found."
    )
    full_text: bool | None = field(default=None, description=FULL_TEXT)
    is_private: bool | None = field(default=None, description=PRIVATE)
    content_selector: str | None = field(default=None, description=CONTENT_SELECTOR)
    hide_from_unread: bool | None = field(default=None, description=HIDE_FROM_UNREAD)


@strawberry.input(
    description="An absent field stays; null clears `title`, `intervalMinutes`, `keepDays` and"
    " `contentSelector`."
)
class UpdateFeedInput:
    url: str | None = field(default=None, description=URL)
    title: str | None = field(default=UNSET, description=TITLE)
    folders: list[str] | None = field(default=None, description=f"Replaces the list. {FOLDERS}")
    interval_minutes: int | None = field(default=UNSET, description=INTERVAL)
    paused: bool | None = field(default=None, description=PAUSED)
    full_text: bool | None = field(default=None, description=FULL_TEXT)
    is_private: bool | None = field(default=None, description=PRIVATE)
    selectors: SelectorsInput | None = field(
        default=UNSET, description="Null has them found anew. The feed keeps its articles."
    )
    keep_days: int | None = field(default=UNSET, description=KEEP_DAYS)
    content_selector: str | None = field(default=UNSET, description=CONTENT_SELECTOR)
    hide_from_unread: bool | None = field(default=None, description=HIDE_FROM_UNREAD)
    headers: list[HeaderInput] | None = field(
        default=None,
        description="Replaces them all. If absent, a `url` in another origin drops them.",
    )


@strawberry.input(description="An absent field stays as it is.")
class UpdateFeedsInput:
    paused: bool | None = field(default=None, description=PAUSED)
    folders: list[str] | None = field(default=None, description="Replaces each feed's list.")
    add_folders: list[str] | None = field(default=None, description="Adds to each feed's list.")
    keep_days: int | None = field(default=UNSET, description=KEEP_DAYS)

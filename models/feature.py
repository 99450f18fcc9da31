"""What a feature can take part in. `models.features` lists the features.

The library and the workflows call each feature's hooks, in the order of that list, and in the
transaction of the event. The users whom an event concerns are locked.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sqlalchemy import Table

    from models.base.records import AccountRecord
    from models.database import Database, Transaction
    from models.database.backend import AnyRow
    from models.library.marks.delivery import Delivery


def _nothing(*_: object) -> None:
    return None


@dataclass(frozen=True)
class Feature:
    # Only the feature writes these. Their rows with a `user_id` are erased with that account.
    tables: Sequence[Table] = ()
    # Its rows, by `user_id` and `article_id`, keep their articles as a star does. Call
    # `marks.restore_dropped` before adding such a row, and `marks.drop_unkept` after removing one.
    keeps: Table | None = None
    # Its `words` count as the article's own in that user's queries; see `vocabulary.words_of`.
    searched: Table | None = None
    has: Sequence[str] = ()  # what those words add to `has:`
    # Its rows, by `user_id` and `view_id`, name the views that it asks a `Delivery` about.
    watches_views: Table | None = None

    # Articles have arrived. It runs for every fetch, so return at once if nobody uses the feature.
    on_deliver: Callable[[Transaction, Delivery], object] = _nothing
    # Articles' full text has come, or has failed.
    on_page: Callable[[Transaction, Delivery], object] = _nothing
    on_edit: Callable[[Transaction, Collection[int]], object] = _nothing  # by their publisher
    on_star: Callable[[Transaction, int, Collection[int]], object] = _nothing  # user, articles
    # A user, or their rule for new articles, has starred articles, or else has given them these
    # tags. An import, a renaming and a rule's run over old articles do not count.
    on_mark: Callable[[Transaction, int, Collection[int], Sequence[str]], object] = _nothing
    # A digest that is to be sent on has its topics and any text: the user, the digest, its view.
    on_digest: Callable[[Transaction, int, int, int | None], object] = _nothing
    # A user has lost articles for good.
    on_withdraw: Callable[[Transaction, int, Collection[int]], object] = _nothing
    on_remove: Callable[[Transaction, Collection[int]], object] = _nothing  # before articles go
    # Feeds, given by user, are new or have a new title.
    on_title: Callable[[Transaction, Mapping[int, Collection[int]]], object] = _nothing
    # A user has renamed a "folder" or a "tag". The function gives a name's new form, if it has one.
    on_rename: Callable[[Transaction, int, str, Callable[[str], str | None]], object] = _nothing
    on_remove_view: Callable[[Transaction, int, int], object] = _nothing  # user, view
    purge: Callable[[Transaction], object] = _nothing  # daily, in a transaction of its own
    on_prune: Callable[[Database], object] = _nothing  # daily, for what takes many transactions

    # A user's articles, the keys, are about to go in favour of their twins. A twin may have a row
    # of the feature's already, so decide which stays.
    merge_articles: Callable[[Transaction, int, Mapping[int, int]], object] = _nothing
    # A user's feed is about to become part of another: the user, that feed, and its heir.
    merge_feeds: Callable[[Transaction, int, int, int], object] = _nothing
    # A user's feed is about to be removed: the user, the feed and its URL.
    on_unfollow: Callable[[Transaction, int, int, str], object] = _nothing

    article_field: ArticleField | None = None
    account_records: AccountRecords | None = None
    # The users' data that no archive has: by "table" or "table.column", why.
    left_out: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ArticleField:
    """What a feature adds to each article in an archive."""

    name: str
    shape: Any  # the type, for Pydantic, that an imported value has to have
    # Given a user and rows of their marks, it yields a value or None for each row.
    export: Callable[[Database, int, Sequence[AnyRow]], Iterable[Any]]
    # Given the values by article, None where there is none, it yields
    # each article that it leaves something of, with the reason. An article may have a row already.
    restore: Callable[[Transaction, Restoring, Mapping[int, Any]], Iterable[tuple[int, str]]]
    lock: str | None = None  # a named lock that `restore` needs, which comes before all others


@dataclass(frozen=True)
class Restoring:
    """Imported articles that have their marks, and wait for what the features keep of them."""

    user_id: int
    # The articles that the import has starred.
    new_stars: Collection[int]
    # Those that a feed which the import added had fetched by itself. The import's data prevails.
    fetched: Collection[int]
    is_archive: bool  # so an article has no value only where its user had none


@dataclass(frozen=True)
class AccountRecords:
    """A feature's own lines in an archive. They are restored after all feeds and articles."""

    model: type[AccountRecord]
    # Given a user and their feeds' URLs by ID.
    export: Callable[[Database, int, Mapping[int, str]], Iterable[AccountRecord]]
    # Returns what to tell the user, if anything. A `UserError` leaves the record behind.
    restore: Callable[[Importing, Any], str | None]


@dataclass(frozen=True)
class Importing:
    """One import into an account."""

    db: Database
    user_id: int
    last_feed_before: int  # feeds with higher IDs were added by it
    view_ids: dict[int | None, int] = field(default_factory=dict)  # by their keys in the archive


def features() -> Sequence[Feature]:
    """The features. They build on the code that calls them, so they are looked up when needed."""
    from models.features import listed

    return listed.FEATURES


def article_fields() -> list[ArticleField]:
    """What the features add to each article in an archive."""
    return [feature.article_field for feature in features() if feature.article_field]

"""The tables. SQLModel classes declare them; queries use the `Table` objects named here."""

from sqlmodel import SQLModel

from models.tables.accounts import RateCounter, Token, User
from models.tables.columns import table_of
from models.tables.polling import Host, PageLookup, Source, SyncLog, Tombstone
from models.tables.reading import (
    Arrival,
    Article,
    DroppedStar,
    Feed,
    FeedFolder,
    FormerSource,
    Mark,
    MissedArticle,
    Summary,
)
from models.tables.service import BlockedDomain, Event, GlobalSettings, Worker
from models.tables.sync import Change, ChangeHead, Delivery, Webhook

metadata = SQLModel.metadata

arrivals = table_of(Arrival)
articles = table_of(Article)
blocked_domains = table_of(BlockedDomain)
change_heads = table_of(ChangeHead)
changes = table_of(Change)
deliveries = table_of(Delivery)
dropped_stars = table_of(DroppedStar)
events = table_of(Event)
feed_folders = table_of(FeedFolder)
feeds = table_of(Feed)
former_sources = table_of(FormerSource)
global_settings = table_of(GlobalSettings)
hosts = table_of(Host)
marks = table_of(Mark)
missed_articles = table_of(MissedArticle)
page_lookups = table_of(PageLookup)
rate_counters = table_of(RateCounter)
sources = table_of(Source)
summaries = table_of(Summary)
sync_logs = table_of(SyncLog)
tokens = table_of(Token)
tombstones = table_of(Tombstone)
users = table_of(User)
webhooks = table_of(Webhook)
workers = table_of(Worker)


def is_declared(name: str | None, kind: str, parents: object) -> bool:
    """The search index has no class, since each database has its own. Alembic leaves it alone."""
    return not (kind == "table" and (name or "").startswith("article_search"))

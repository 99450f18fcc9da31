"""The tables. SQLModel classes declare them; queries use the `Table` objects named here."""

from sqlmodel import SQLModel

from models.database.tables.accounts import RateCounter, Token, User
from models.database.tables.article import Arrival, Article, DroppedStar, Mark, Tombstone
from models.database.tables.columns import table_of
from models.database.tables.feed import Feed, FeedFolder, FormerSource, MissedArticle
from models.database.tables.job import Discovery, Host, Job, Summary, Webhook
from models.database.tables.source import Icon, Source, SyncLog
from models.database.tables.system import (
    BlockedDomain,
    Change,
    ChangeHead,
    Event,
    GlobalSettings,
    Worker,
)

metadata = SQLModel.metadata

arrivals = table_of(Arrival)
articles = table_of(Article)
blocked_domains = table_of(BlockedDomain)
change_heads = table_of(ChangeHead)
changes = table_of(Change)
discoveries = table_of(Discovery)
dropped_stars = table_of(DroppedStar)
events = table_of(Event)
feed_folders = table_of(FeedFolder)
feeds = table_of(Feed)
former_sources = table_of(FormerSource)
global_settings = table_of(GlobalSettings)
hosts = table_of(Host)
icons = table_of(Icon)
jobs = table_of(Job)
marks = table_of(Mark)
missed_articles = table_of(MissedArticle)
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

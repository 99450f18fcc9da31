"""The tables of the product's core. Each feature declares its own.

SQLModel classes declare them, in one module for each package that writes them. Queries use the
`Table` objects named here.
"""

from sqlmodel import SQLModel

from models.database.tables import accounts, article, job, library, repair, source, system, upload
from models.database.tables.columns import table_of

metadata = SQLModel.metadata

arrivals = table_of(library.Arrival)
articles = table_of(article.Article)
blocked_domains = table_of(source.BlockedDomain)
change_heads = table_of(system.ChangeHead)
changes = table_of(system.Change)
dropped_stars = table_of(library.DroppedStar)
events = table_of(system.Event)
feed_folders = table_of(library.FeedFolder)
feeds = table_of(library.Feed)
former_sources = table_of(library.FormerSource)
global_settings = table_of(system.GlobalSettings)
hosts = table_of(job.Host)
identities = table_of(accounts.Identity)
jobs = table_of(job.Job)
marks = table_of(library.Mark)
missed_articles = table_of(library.MissedArticle)
page_texts = table_of(article.PageText)
persisted_queries = table_of(accounts.PersistedQuery)
rate_counters = table_of(accounts.RateCounter)
repairs = table_of(repair.Repair)
sources = table_of(source.Source)
sync_logs = table_of(source.SyncLog)
tags = table_of(library.Tag)
tallies = table_of(system.Tally)
tokens = table_of(accounts.Token)
tombstones = table_of(article.Tombstone)
upload_parts = table_of(upload.UploadPart)
uploads = table_of(upload.Upload)
users = table_of(accounts.User)
workers = table_of(source.Worker)


def is_declared(name: str | None, kind: str, parents: object) -> bool:
    """The search index has no class, since each database has its own. Alembic leaves it alone."""
    return not (kind == "table" and (name or "").startswith("article_search"))

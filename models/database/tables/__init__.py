"""The tables. SQLModel classes declare them; queries use the `Table` objects named here."""

from sqlmodel import SQLModel

from models.database.tables import accounts, article, feed, job, repair, source, system, view
from models.database.tables.columns import table_of

metadata = SQLModel.metadata

arrivals = table_of(article.Arrival)
articles = table_of(article.Article)
blocked_domains = table_of(system.BlockedDomain)
change_heads = table_of(system.ChangeHead)
changes = table_of(system.Change)
discoveries = table_of(job.Discovery)
dropped_stars = table_of(article.DroppedStar)
events = table_of(system.Event)
feed_folders = table_of(feed.FeedFolder)
feeds = table_of(feed.Feed)
former_sources = table_of(feed.FormerSource)
full_texts = table_of(article.FullText)
global_settings = table_of(system.GlobalSettings)
hosts = table_of(job.Host)
hub_subscriptions = table_of(source.HubSubscription)
icons = table_of(source.Icon)
jobs = table_of(job.Job)
kept_pictures = table_of(article.KeptPicture)
marks = table_of(article.Mark)
missed_articles = table_of(feed.MissedArticle)
page_texts = table_of(article.PageText)
persisted_queries = table_of(accounts.PersistedQuery)
pictures = table_of(article.Picture)
rate_counters = table_of(accounts.RateCounter)
repairs = table_of(repair.Repair)
sources = table_of(source.Source)
story_keys = table_of(article.StoryKey)
summaries = table_of(job.Summary)
sync_logs = table_of(source.SyncLog)
tags = table_of(view.Tag)
tallies = table_of(system.Tally)
tokens = table_of(accounts.Token)
tombstones = table_of(article.Tombstone)
upload_parts = table_of(job.UploadPart)
uploads = table_of(job.Upload)
users = table_of(accounts.User)
views = table_of(view.View)
webhooks = table_of(job.Webhook)
workers = table_of(system.Worker)


def is_declared(name: str | None, kind: str, parents: object) -> bool:
    """The search index has no class, since each database has its own. Alembic leaves it alone."""
    return not (kind == "table" and (name or "").startswith("article_search"))

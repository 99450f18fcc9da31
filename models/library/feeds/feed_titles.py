"""The title that a feed is shown and named by, as columns of `feeds` joined with `sources`."""

from sqlalchemy import case, func

from models.database.tables import feeds, sources

feed, source = feeds.c, sources.c
GIVEN = func.coalesce(feed.title, source.title, feed.former_title)  # null if nobody has named it
TITLE = func.coalesce(feed.title, source.title, feed.former_title, source.host)
KEY = func.coalesce(
    feed.title_key, case((source.title.is_(None), feed.former_title_key)), source.title_key
)

"""From parsed items to articles that are ready to store.

Pure, and it imports no database, so that it is quick to start in another process.
"""

from dataclasses import fields, replace

from fetcher import parsing
from fetcher.polling import identity
from models.articles.drafts import UNTITLED, Contents, Draft
from models.articles.identity.fingerprints import Listing, unpack_listing

LONGEST_TTL_MINUTES = 10_080
FIELDS = [field.name for field in fields(parsing.Article)]  # each has a column of its name


def read(
    body: bytes,
    url: str,
    content_type: str,
    reader: parsing.Reader,
    source_id: int,
    listing: bytes,
    reread: bool,
) -> tuple[parsing.Document, Contents]:
    """Read a reply. The document comes back without its raw items, which are slow to send."""
    document = reader(body, url, content_type)
    contents = contents_of(document, source_id, unpack_listing(listing), reread)
    return replace(document, items=()), contents


def contents_of(
    document: parsing.Document, source_id: int, listing: Listing, reread: bool = False
) -> Contents:
    """Sort a document's items into known and fresh. Known items are cleaned only if `reread`."""
    known: Listing = {}
    fresh: dict[int, Draft] = {}
    again: dict[int, Draft] = {}
    seen = set()
    for item in document.items:
        if item.raw_hash in listing:
            known[item.raw_hash] = listing[item.raw_hash]
            if reread and (draft := draft_of(item, source_id)):
                again[listing[item.raw_hash]] = draft
        elif (draft := draft_of(item, source_id)) is None:
            known[item.raw_hash] = 0
        elif (key := draft.fingerprint.sameness) not in seen:
            seen.add(key)
            fresh[item.raw_hash] = draft
    ttl_seconds = 60 * min(document.ttl_minutes or 0, LONGEST_TTL_MINUTES)
    about = (document.title, document.site_url, document.description, ttl_seconds)
    return Contents(*about, known, fresh, again, document.icon_url)


def draft_of(item: parsing.Item, source_id: int) -> Draft | None:
    """Clean and fingerprint an item. Returns None if it is unreadable or empty."""
    if not (article := parsing.finish(item)):
        return None
    fingerprint = identity.fingerprint(item, article)
    values = {name: getattr(article, name) for name in FIELDS}
    values["enclosures"] = [each._asdict() for each in article.enclosures]
    values["title"] = article.title or UNTITLED
    values["guid"] = article.guid or article.link or f"{fingerprint.identity % 2**64:016x}"
    return Draft.of(source_id, fingerprint, values)

"""From parsed items to articles that are ready to store."""

from dataclasses import fields

from fetcher import parsing
from fetcher.parsing.articles import Versions, finish_versions
from fetcher.polling import identity
from fetcher.polling.outcomes import Contents
from models.articles.drafts import UNTITLED, Draft
from models.articles.fingerprints import Listing

LONGEST_TTL_MINUTES = 10_080
FIELDS = [field.name for field in fields(parsing.Article)]  # each has a column of its name


def contents_of(
    document: parsing.Document, source_id: int, listing: Listing, reread: bool = False
) -> Contents:
    """Only the items that are not in the listing are cleaned, which is most of the work."""
    known: Listing = {}
    fresh: dict[int, Draft] = {}
    again: dict[int, Draft] = {}
    seen = set()
    for item in document.items:
        if item.raw_hash in listing:
            known[item.raw_hash] = listing[item.raw_hash]
            if reread and (versions := finish_versions(item)):
                again[listing[item.raw_hash]] = draft_of(versions, source_id)
        elif (versions := finish_versions(item)) is None:
            known[item.raw_hash] = 0
        else:
            draft = draft_of(versions, source_id)
            if (key := identity.sameness(draft.fingerprint)) not in seen:
                seen.add(key)
                fresh[item.raw_hash] = draft
    ttl_seconds = 60 * min(document.ttl_minutes or 0, LONGEST_TTL_MINUTES)
    return Contents(
        document.title, document.site_url, document.description, ttl_seconds, known, fresh, again
    )


def draft_of(versions: Versions, source_id: int) -> Draft:
    article, fingerprint = versions.shown, identity.fingerprint(versions)
    values = {name: getattr(article, name) for name in FIELDS}
    values["enclosures"] = [each._asdict() for each in article.enclosures]
    values["title"] = article.title or UNTITLED
    values["guid"] = article.guid or article.link or f"{fingerprint.identity % 2**64:016x}"
    return Draft.of(source_id, fingerprint, values)

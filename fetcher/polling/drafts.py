"""From parsed items to articles that are ready to store."""

from fetcher import parsing
from fetcher.polling import identity
from fetcher.polling.outcomes import Contents
from models.polling.fingerprints import Listing
from models.polling.ingest import Draft
from models.reading import search

UNTITLED = "Untitled"
LONGEST_TTL_MINUTES = 10_080


def contents_of(
    document: parsing.Document, source_id: int, listing: Listing, reread: bool = False
) -> Contents:
    """Only the items that are not in the listing are cleaned, which is most of the work."""
    known: Listing = {}
    fresh: dict[int, Draft] = {}
    again: dict[int, Draft] = {}
    seen = set()
    for item in document.items:
        if item.digest in listing:
            known[item.digest] = listing[item.digest]
            if reread and (article := parsing.finish(item)):
                again[listing[item.digest]] = _draft(article, source_id)
        elif (article := parsing.finish(item)) is None:
            known[item.digest] = 0
        else:
            draft = _draft(article, source_id)
            if (key := identity.sameness(draft.fingerprint)) not in seen:
                seen.add(key)
                fresh[item.digest] = draft
    ttl_seconds = 60 * min(document.ttl_minutes or 0, LONGEST_TTL_MINUTES)
    return Contents(
        document.title, document.site_url, document.description, ttl_seconds, known, fresh, again
    )


def _draft(article: parsing.Article, source_id: int) -> Draft:
    fingerprint = identity.fingerprint(article)
    title = article.title or UNTITLED
    return Draft(
        source_id=source_id,
        fingerprint=fingerprint,
        guid=article.guid or article.link or f"{fingerprint.identity % 2**64:016x}",
        title=title,
        link=article.link,
        author=article.author,
        description=article.description,
        content=article.content,
        html=article.html,
        image_url=article.image_url,
        audio_url=article.audio_url,
        comment_link=article.comment_link,
        published_at=article.published_at,
        words=search.words_of(title, article.content),
    )

"""What a page says of its own article, for a saved page that has no feed to say it."""

import trafilatura

from fetcher.parsing.fields import authors, lines
from fetcher.parsing.items import Text
from models.base.text.characters import MAX_DESCRIPTION
from models.base.text.decoding import decode


def columns_of(page: bytes, content_type: str) -> dict[str, str | None]:
    found = trafilatura.extract_metadata(decode(page, content_type), extensive=False)
    return {
        "title": lines.first_line([Text(found.title or "", "plain")]),
        "author": authors.byline((found.author or "",)),
        "description": lines.first_line([Text(found.description or "", "plain")], MAX_DESCRIPTION),
    }

"""Both errors of folding, among the articles of a folder of feeds, in a real database.

First every fold among the feeds as they are is listed, to be judged. Then each feed is published
again elsewhere, with new links and a footer, and what is not folded is counted.
"""

import argparse
import json
import random
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import replace
from html import escape
from pathlib import Path

from sqlalchemy import select

from fetcher import parsing
from fetcher.polling import drafts
from models.accounts import users
from models.articles import resemblance
from models.base.settings import Settings
from models.database import Database
from models.database.migration import migrate
from models.database.tables import articles, marks, sources
from models.workflows.following import opml
from models.workflows.store import store_fetched

FOOTERS = (
    "<p>The post <a href='/'>{title}</a> appeared first on The Daily Mirror Site.</p>",
    "<hr><p>Republished under a Creative Commons licence. Read the original article.</p>",
    "<p>Thanks for reading! If you liked this story, subscribe to our newsletter, follow us on"
    " social media, and think about becoming a supporting member: it is readers like you who keep"
    " our independent journalism free for everyone. All rights reserved.</p>",
)


def store(db: Database, user_id: int, name: str, body: bytes) -> list[int]:
    """Returns the articles' IDs, in the document's order."""
    url = f"https://{random.getrandbits(40)}.example/{name}"
    document = parsing.read_document(body, url)
    opml.import_feeds(db, user_id, f'<opml><body><outline xmlUrl="{url}"/></body></opml>')
    with db.write() as tx:
        source_id = tx.value(select(sources.c.id).where(sources.c.url == url))
        tx.lock_rows(sources, [source_id])
        found = list(drafts.contents_of(document, source_id, {}).fresh.values())
        ids = tx.new_ids(articles, len(found))
        for ordinal, draft in enumerate(found):  # some feeds repeat a guid
            found[ordinal] = replace(draft, fingerprint=replace(draft.fingerprint, ordinal=ordinal))
        store_fetched(tx, dict(zip(ids, found, strict=True)), {}, {}, [source_id])
    return list(ids)


def stored(db: Database, user_id: int) -> dict:
    query = select(articles, marks.c.story_id, sources.c.url).where(
        marks.c.user_id == user_id,
        marks.c.article_id == articles.c.id,
        sources.c.id == articles.c.source_id,
    )
    with db.read() as tx:
        return {row.id: row for row in tx.rows(query)}


def republished(rows: list, footer: str) -> bytes:
    items = [
        {
            "id": str(row.id),
            "url": f"/reprint/{row.id}",
            "title": (title := row.title),
            "date_published": row.timeline_at.isoformat(),
            "content_html": row.html + footer.format(title=escape(title)),
        }
        for row in rows
    ]
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": items}).encode()


def list_folds(db: Database, bodies: dict[str, bytes]) -> None:
    user_id = users.create(db, "all@example.com", "benchmark password").id
    for name, body in bodies.items():
        store(db, user_id, name, body)
    rows = stored(db, user_id).values()
    stories = defaultdict(list)
    for row in filter(lambda row: row.story_id, rows):
        stories[row.story_id].append(f"{row.url.rpartition('/')[2]}: {row.title[:50]}")
    for story in stories.values():
        print(" | ".join(story))
    print(f"{len(stories)} stories with copies among {len(rows):,} articles.\n")


def count_missed(db: Database, bodies: dict[str, bytes]) -> None:
    tried, missed = Counter(), Counter()
    for number, (name, body) in enumerate(bodies.items()):
        user_id = users.create(db, f"{number}@example.com", "benchmark password").id
        store(db, user_id, name, body)
        originals = stored(db, user_id)
        for footer in FOOTERS:
            store(db, user_id, name, republished(list(originals.values()), footer))
        rows = stored(db, user_id)
        for copy in (row for row in rows.values() if row.id not in originals):
            original = rows[int(copy.guid)]
            has_text = bool(resemblance.Keys.unpacked(original.story_keys).text)
            for group in ("all articles", "those with enough text")[: 1 + has_text]:
                tried[group] += 1
                missed[group] += not copy.story_id or copy.story_id != original.story_id
    for group, count in tried.items():
        print(
            f"Missed {missed[group]:,} of {count:,} copies of {group}: {missed[group] / count:.1%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    bodies = {path.name: path.read_bytes() for path in sorted(parser.parse_args().folder.iterdir())}
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(DATABASE_URL=f"sqlite:///{folder}/feedloom.db", og_images=False)
        with closing(Database(settings)) as db:
            migrate(db)
            list_folds(db, bodies)
            count_missed(db, bodies)


if __name__ == "__main__":
    main()

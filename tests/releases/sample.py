"""The data in each release's dumps. To freeze this release, from the project's root:

.ci/postgres .venv/bin/python -m tests.releases.sample
"""

import gzip
import json
import re
import subprocess
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import psycopg
from sqlalchemy import make_url

from api.graphql.schema import schema
from models.base.version import VERSION
from models.workflows import pruning
from tests.support import databases
from tests.support.loom import START, Clock, Loom
from tests.support.origin import Origin, item, rss

ITEMS = (
    item("Café 潮汐", guid="a", link="http://127.0.0.1/a", text="<p>High water</p>", date=START),
    item("No guid", guid=None, text="Low water"),
    item("Twin one", guid="twin", text="First"),
    item("Twin two", guid="twin", text="Second"),
    item("Pruned", date=START - timedelta(days=60)),
)
QUERY = """query($cursor: String) {
    me { email isAdmin plan unreadCount tokens { name createdAt } }
    folders { name feedCount unreadCount }
    feeds { nodes { id url title folders intervalMinutes paused status attempts nextFetchAt
        error { code httpStatus } syncLogs { status articlesAdded createdAt } } }
    articles { nodes { id guid title link description content html publishedAt createdAt read
        starred feed { id } } pageInfo { endCursor } }
    found: articles(filter: {search: "cafe 潮汐"}) { nodes { id } }
    changes(after: $cursor) { articles { id } removedArticleIds feeds { id } removedFeedIds }
    webhooks { id url feedIds lastError }
    latestSummary { status content articleCount }
    globalSettings { pruneDays keepPerFeed lastPruneAt }
    blockedDomains { domain reason }
    events { nodes { type userId } }
}"""


def fill(loom, origin):
    """Returns what a client would have kept, and what it would be told."""
    admin = loom.user("admin@example.com", is_admin=True)
    cursor = admin("{ changes { cursor } }")["cursor"]
    admin.configure(keepPerFeed=1, keepUnreadDays=0)
    admin('mutation { blockDomain(domain: "example.org", reason: "Spam") { domain } }')
    admin.add(origin.put("/feed", rss(*ITEMS[1:])), folders=["Sea", "Daily"], intervalMinutes=15)
    admin.add(origin.put("/broken", status=404), title="Mine")
    left = admin.add(origin.put("/left", rss("Outlived its feed")))
    loom.work()
    admin.mark(admin.ids("Outlived its feed", "Twin two"), starred=True)
    admin.mark(admin.ids("No guid"), read=True)
    admin.remove(left)
    hook = origin.put("/hook", status=500)
    secret = admin("mutation($u: String!) { addWebhook(url: $u) { secret } }", u=hook)["secret"]
    answer = {"choices": [{"message": {"content": "A calm day."}}]}
    origin.put("/chat/completions", json.dumps(answer).encode())
    loom.configure(llm_url=origin.url)
    admin("mutation { generateSummary { id } }")
    origin.put("/feed", rss(*ITEMS))
    loom.work(hours=1)
    pruning.prune(loom.db)
    kept = {"token": admin.token, "cursor": cursor, "secret": secret, "query": QUERY}
    return kept | {"answer": ask(loom, kept)}


def ask(loom, kept):
    body = {"query": kept["query"], "variables": {"cursor": kept["cursor"]}}
    headers = {"Authorization": f"Bearer {kept['token']}"}
    return loom.app.test_client().post("/graphql", json=body, headers=headers).json


def restore(folder, kind, url):
    dump = gzip.decompress((folder / f"{kind}.gz").read_bytes())
    if kind == "sqlite":
        Path(make_url(url).database).write_bytes(dump)
    else:
        with psycopg.connect(url) as connection:
            connection.execute(dump)


def freeze(folder, scratch):
    folder.mkdir()
    (folder / "schema.graphql").write_text(schema.as_str() + "\n")
    for kind in ("sqlite", "postgres"):
        with databases.migrated(kind, scratch) as url, closing(Origin()) as origin:
            loom = Loom(url, Clock())
            kept = json.dumps(fill(loom, origin), indent=1, ensure_ascii=False)
            (folder / f"{kind}.json").write_text(kept + "\n")
            if kind == "sqlite":
                loom.db.backend.back_up(scratch / "copy")
                dump = (scratch / "copy").read_bytes()
            else:
                options = ["--inserts", "--no-owner", "--no-privileges", "--no-toast-compression"]
                dump = subprocess.check_output(["pg_dump", *options, url])
                dump = re.sub(rb"(?m)^(--|\\).*\n", b"", dump)  # comments, and commands for psql
            (folder / f"{kind}.gz").write_bytes(gzip.compress(dump, mtime=0))
            loom.db.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        freeze(Path(__file__).parent / VERSION, Path(temporary))

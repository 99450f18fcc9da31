"""The data in each release's dumps and archives. To freeze this release, from the project's root:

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
from sqlalchemy import make_url, select, update

from api.graphql.schema import schema
from fetcher.mail import messages
from models.accounts import identities
from models.base.version import VERSION
from models.database.tables import articles, marks, users
from models.features.mail import mailbox
from models.workflows import newsletters, pruning
from models.workflows.archive import export
from tests.support import databases
from tests.support.loom import START, Clock, Loom
from tests.support.mail import ADDRESS, letter, newsletter
from tests.support.origin import Origin, item, rss
from tests.support.other_readers import item_list, reader_item
from tests.support.pages import PNG, PROSE, web_page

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
KEEPERS_QUERY = """query($cursor: String) {
    me { nodeId foldCopies unreadCount tokens { name scope expiresAt } }
    folders(nested: true) { name parent unreadCount }
    feeds { nodes { id url fullText keepDays headerNames iconUrl lastArticleAt } }
    views { id name query markRead star addTags publicUrl unreadCount }
    tags { name articleCount }
    articles(filter: {fold: false}) { edges { cursor node { nodeId title description content html
        keptHtml categories read starred tags playedSeconds feedTitle copies { id }
        enclosures { url mimeType sizeBytes } fullText { status html content } } } }
    folded: articles { nodes { id } }
    found: articles(filter: {query: "barnacles OR title:C++ OR has:audio"}) { nodes { id } }
    changes(after: $cursor) { articles { id } newArticleIds views { id } }
}"""
READERS_QUERY = """query($cursor: String) {
    feeds { nodes { id url kind isPrivate hideFromUnread contentSelector selectors { item } } }
    articles { nodes { id title html keptHtml keptStatus unsubscribeUrl readAt starredAt tags } }
    notes { nodes { id quote text article { id } } }
    found: articles(filter: {query: "marginal OR title:/^weekly/"}) { nodes { id } }
    views { name query }
    latestSummary { status since until topics { nodes { title articles { id } } } }
    summarySchedules { time timeZone weekdays nextAt }
    topicPreferences { title wantsMore }
    webhooks { name url triggers }
    changes(after: $cursor) { articles { id } }
}"""


def fill_keeper(loom, origin):
    """A second user, with full text, kept pictures, copies, views, tags and an import."""
    loom.configure(og_images=True, base_url="https://reader.test")
    keeper = loom.user("keeper@example.com")
    cursor = keeper("{ changes { cursor } }")["cursor"]
    keeper('mutation { createToken(name: "Script", scope: READ) { secret } }')
    keeper.fold_copies()
    view = keeper.view("title:C++", star=True, addTags=["Code"])
    keeper("mutation($id: ID!) { publishView(id: $id, published: true) { id } }", id=view)
    picture = f'<img src="{origin.put("/a.png", PNG)}">'
    page = origin.put("/tide", web_page(f"<p>{PROSE}</p>{picture}<p>Later. {PROSE}</p>"))
    story = item("Tides in C++", link=page, text="<p>One &amp; <b>all</b></p><pre>a  b</pre>")
    file = f'<enclosure url="{origin.url}/1.mp3" type="audio/mpeg" length="9"/>'
    episode = item("Episode", text="Notes", extra=f"{file}<category>Sea</category>")
    hub, atom = origin.put("/hub", status=202), 'xmlns="http://www.w3.org/2005/Atom"'
    links = f'<link {atom} rel="hub" href="{hub}"/><link {atom} rel="self" href="{hub}/news"/>'
    links += f"<image><url>{origin.url}/a.png</url></image>"
    url = origin.put("/news", rss(story, episode, extra=links))
    keeper.add(url, fullText=True, folders=["Sea/North"])
    private = keeper.add(origin.put("/copy", rss(story)), headers=[{"name": "X-Key", "value": "k"}])
    keeper.update(private, keepDays=0)
    older = reader_item("Moved in", url, "starred", "read", text="Old", labels=["Code"])
    headers = {"Authorization": f"Bearer {keeper.token}"}
    loom.app.test_client().put("/import", data=item_list(older), headers=headers)
    for _ in range(2):
        loom.work(seconds=1)
    [played] = keeper.ids("Episode")
    keeper("mutation($id: ID!) { setPlayed(articleId: $id, seconds: 75) { id } }", id=played)
    loom.configure(og_images=False, base_url=None)
    return {"token": keeper.token, "cursor": cursor, "query": KEEPERS_QUERY}


def fill_reader(loom, origin):
    """A third user, with a followed page, a newsletter, a saved page, notes and digests."""
    loom.configure(mail_url="imaps://a:b@127.0.0.1:1", mail_address=ADDRESS)  # never read
    reader = loom.user("reader@example.com")
    cursor = reader("{ changes { cursor } }")["cursor"]
    to = newsletter(reader)[1]
    parts = {"html": "<p>Ebb<img src=cid:a>", "pictures": {"a": PNG}}
    sent = bytes(letter(to, "Weekly tides", List_Unsubscribe="<mailto:stop@example.org>", **parts))
    mailbox.note_sorted(loom.db, "", 1, {1: (1, messages.tags_of(sent, ADDRESS))})
    message = messages.read(sent, messages.guid_of(sent, None), None)
    newsletters.receive(loom.db, mailbox.is_message("", 1), message)
    loom.configure(mail_url=None, mail_address=None)
    rows = "".join(f'<li><a href="/harbour/{n}">Notice {n} of the harbour</a>' for n in range(3))
    page = origin.put("/harbour", web_page(f"<ul>{rows}</ul>"))
    harbour = reader.add(page, kind="PAGE", selectors={"item": "li"})
    reader.update(harbour, hideFromUnread=True, contentSelector="main")
    saved = reader.save(origin.put("/essay", web_page(f"<p>{PROSE}</p>")), tags=["Later"])
    loom.work(seconds=1)
    reader.note(saved, quote="barnacles", text="A marginal note")
    reader.mark([saved], read=True)
    reader.view("title:/^notice [01]/", name="Notices")
    reader.schedule(weekdays=[1, 3], timeZone="Europe/Lisbon")
    reader.prefer(reader.ids("Weekly tides"))
    reader("mutation { generateSummary { id } }")
    loom.work(seconds=1)
    reader('mutation { addWebhook(url: "ntfy://127.0.0.1:1/sea", triggers: [STARRED]) { secret } }')
    oidc = {"oidc_issuer": "https://sso.test", "oidc_client_id": "a", "oidc_client_secret": "b"}
    loom.configure(**oidc)
    identities.link(loom.db, reader.id, identities.Person("7", "reader@example.com", True))
    loom.configure(**dict.fromkeys(oidc))
    return {"token": reader.token, "cursor": cursor, "query": READERS_QUERY}


def fill(loom, origin):
    """Returns what a client would have kept, and what it would be told."""
    admin = loom.user("admin@example.com", is_admin=True)
    others = [fill_keeper(loom, origin), fill_reader(loom, origin)]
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
    with loom.db.write() as tx:  # as if it had arrived on its date
        old = articles.c.title == "Pruned"
        its_mark = marks.c.article_id.in_(select(articles.c.id).where(old))
        tx.run(update(marks).where(its_mark).values(arrived_at=marks.c.timeline_at))
    assert pruning.prune(loom.db) == 1
    kept = {"token": admin.token, "cursor": cursor, "secret": secret, "query": QUERY}
    others = [other | {"answer": ask(loom, other)} for other in others]
    return kept | {"answer": ask(loom, kept), "others": others}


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
                for user_id, name in loom.db.rows(select(users.c.id, users.c.email))[1:]:
                    archive = b"".join(export.packed(loom.db, user_id))
                    (folder / f"{name.partition('@')[0]}.archive.gz").write_bytes(archive)
            else:
                options = ["--inserts", "--no-owner", "--no-privileges", "--no-toast-compression"]
                dump = subprocess.check_output(["pg_dump", *options, url])
                dump = re.sub(rb"(?m)^(--|\\).*\n", b"", dump)  # comments, and commands for psql
            (folder / f"{kind}.gz").write_bytes(gzip.compress(dump, mtime=0))
            loom.db.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        freeze(Path(__file__).parent / VERSION, Path(temporary))

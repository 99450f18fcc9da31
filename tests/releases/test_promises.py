"""What each release promised: its programs keep working, and its data still opens."""

import json
import re
from contextlib import closing
from pathlib import Path

import pytest
from graphql import build_schema, find_breaking_changes
from sqlalchemy import update

from api.graphql.schema import schema
from fetcher.jobs.importing import cleaning, files
from models import upgrades
from models.base.version import VERSION
from models.database.migration import migrate
from models.database.tables import sources
from models.features.webhooks.tables import webhooks
from models.workflows.archive import writer
from tests.releases import sample
from tests.support.loom import PASSWORD, Loom
from tests.support.mail import ADDRESS
from tests.support.origin import rss

RELEASES = {
    path.parent.name: path.parent for path in Path(__file__).parent.glob("*/schema.graphql")
}


@pytest.fixture(params=sorted(RELEASES))
def release(request):
    return RELEASES[request.param]


@pytest.fixture
def upgraded(release, kind, empty_database_url, clock):
    sample.restore(release, kind, empty_database_url)
    clock.advance(hours=1)
    loom = Loom(empty_database_url, clock)
    with closing(loom.db):
        migrate(loom.db)
        upgrades.at_start(loom.db)
        yield loom, json.loads((release / f"{kind}.json").read_text())


def test_this_version_is_frozen():
    assert VERSION in RELEASES


def test_the_schema_breaks_no_released_one(release):
    released = build_schema((release / "schema.graphql").read_text())
    assert find_breaking_changes(released, build_schema(schema.as_str())) == []


def test_released_data_reads_as_it_did(upgraded):
    loom, kept = upgraded
    for client in (kept, *kept.get("others", ())):
        assert "errors" not in client["answer"]
        assert sample.ask(loom, client) == client["answer"]
    login = 'mutation($p: String!) { login(email: "admin@example.com", password: $p) { token } }'
    assert loom.client()(login, p=PASSWORD)["token"]


def account(user):
    """What an archive has to bring along, without the IDs that differ between servers."""
    article = """title link content read starred tags playedSeconds categories feed { url }
        notes { quote text } fullText { content } enclosures { url } copies { title }"""
    parts = {
        "feeds": "nodes { url folders kind fullText keepDays headerNames hideFromUnread }",
        "views": "name query star addTags",
        "webhooks": "url triggers",
        "summarySchedules": "time timeZone weekdays",
        "topicPreferences": "title wantsMore",
    }
    found = {name: user(f"{{ {name} {{ {fields} }} }}") for name, fields in parts.items()}
    found |= {"feeds": found["feeds"]["nodes"], "articles": user.articles(article, fold=False)}
    owner = re.compile(r'(feedloom:[^"]*)/\d+')  # in the address of a source of their own
    return {n: sorted(owner.sub(r"\1", json.dumps(row)) for row in found[n]) for n in found}


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("release", sorted(RELEASES.keys() - {"1.0.0"}), indirect=True)
def test_a_released_archive_gives_the_account_that_its_dump_has(release, upgraded, loom):
    old, kept = upgraded
    loom.configure(mail_address=ADDRESS, mail_url="imaps://a:b@127.0.0.1:1")  # never read
    for other in kept["others"]:
        user = old.client(other["token"])
        email = user("{ me { email } }")["email"]
        archive = release / f"{email.partition('@')[0]}.archive.gz"
        moved = loom.user(email)
        with archive.open("rb") as file:
            entries = cleaning.cleaned(files.records_in(file))
            writer.Writer(loom.db, moved.id, False, lambda _: None).write(entries)
        assert account(moved) == account(user)


def test_work_goes_on_where_a_release_left_it(upgraded, origin):
    loom, kept = upgraded
    admin = loom.client(kept["token"])
    before = admin.articles()
    # At a new address no raw item is known, so each has to be found by its stored fingerprint.
    url = origin.put("/feed", rss("New", *sample.ITEMS))
    with loom.db.write() as tx:
        tx.run(update(sources).where(sources.c.url.endswith("/feed")).values(url=url))
        theirs = update(webhooks).where(webhooks.c.user_id == 1).values(url=origin.put("/hook"))
        assert tx.column(theirs.returning(webhooks.c.secret)) == [kept["secret"]]
    loom.work(hours=1)
    new, *rest = admin.articles()
    assert (new["title"], rest) == ("New", before)
    assert origin.paths.count("/hook") == 2  # the one that was waiting, and the new one
    [feed] = admin.feeds(folder="Sea")
    admin.remove(feed["id"])
    assert admin.titles(search="water") == []

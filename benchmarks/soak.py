"""Runs `serve` and a second worker, with the shipped settings, against origins that misbehave.

Users read, mark, stream, import, write notes, and get letters, digests and messages, while one
takes all that the server allows. Articles are pruned, processes are killed and PostgreSQL crashes.
Exits 1 if anything is lost, doubled or leaked, or if the others wait too long. It needs dovecot.
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from subprocess import CalledProcessError

from sqlalchemy import select, update

from benchmarks.rig import clients, visitors
from benchmarks.rig.chaos import Chaos
from benchmarks.rig.clients import by_events, by_socket, in_background, new_account
from benchmarks.rig.greed import Bystander, Glutton
from benchmarks.rig.owners import Owner
from benchmarks.rig.post_office import PostOffice
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import until
from benchmarks.rig.product import SETTINGS, Api, Product, product
from benchmarks.rig.unruly import AT_FIRST, FEEDS, HOSTS, Story, Timetable, UnrulyOrigin
from benchmarks.rig.visitors import Mover, Reader
from models.base.database_errors import OUTAGES
from models.database import tables
from models.database.tables import global_settings, jobs, sources
from models.database.tables.job import JobStatus
from models.database.tables.source import QueueState
from models.features.notes.tables import notes
from models.sources.addresses import IS_FETCHED
from tests.support.mail import Mailbox, dovecot

SHIPPED = dict.fromkeys(SETTINGS.keys() - {"allowed_networks"}, "")  # empty is unset
STREAMS = [by_events, by_socket] * 3  # that each reader keeps opening
SECONDS_TO_SETTLE = 300
DAYS_OLD = 100  # at which a read article is pruned, and an unread one is not
LEAST_MINUTES = 3  # for the greedy user's imports, and rests in which to look at memory


class Users:
    """Everybody who uses the server, with what they follow."""

    def __init__(self, ours: Product, timetable: Timetable, office: PostOffice) -> None:
        self._timetable, self.office, port = timetable, office, ours.port
        self._sites = [UnrulyOrigin(f"127.2.0.{n + 1}", timetable).url for n in range(HOSTS)]
        urls = [f"{self._sites[n % HOSTS]}/{n}" for n in range(FEEDS)]
        self.admin = Api(port, ours.token)
        account = partial(new_account, port, self.admin)
        self.readers = [Reader(port, token, urls) for token in (ours.token, account("reader2"))]
        self.owners = [Owner(n, port, account(n), office, n == "left") for n in ("left", "right")]
        for owner in self.owners:
            owner.follow(urls)
        feeds = [url for number, url in enumerate(urls) if not Story(number, 0).is_listed]
        self.mover = Mover(port, ours.token, feeds)
        self.glutton = Glutton(port, account("glutton"), timetable)
        self.bystander = Bystander(port, account("bystander"), timetable)
        self.staying = [one.api for one in (*self.readers, *self.owners, self.bystander)]

    def add_webhooks(self) -> None:
        self.admin(f'mutation {{ addWebhook(url: "{self._sites[0]}/hook") {{ secret }} }}')
        for owner, site in zip(self.owners, self._sites[1:], strict=False):
            owner.add_phone(site)

    def doings(self) -> list[Callable[[], None]]:
        """Return all that the users do side by side, until the timetable ends."""
        timed = [self.mover.move_in_and_out, partial(self.office.send, site=self._sites[0])]
        for reader in self.readers:
            timed += [reader.browse, *(partial(reader.come_and_go, subscribe=n) for n in STREAMS)]
        for owner, other in zip(self.owners, reversed(self.owners), strict=True):
            timed += [owner.write_notes, owner.read_digests]
            timed.append(partial(owner.ask_assistant, other=other))
        others = [self.glutton.take, self.bystander.keep_asking, self.bystander.keep_saving]
        return [*(partial(one, self._timetable) for one in timed), *others]


def keep_pruning(ours: Product, timetable: Timetable) -> None:
    """The worker does it only daily. One that a crash breaks off keeps its lease for a while."""
    while timetable.is_running:
        with suppress(CalledProcessError, *OUTAGES):
            ours.age_old_articles(DAYS_OLD)
            ours.run("prune")
        timetable.rest(60)


def count(ours: Product, table: object, *where: object) -> int:
    with ours.db.read() as tx:
        return tx.count(table, *where)


def fetches_left(ours: Product) -> int:
    is_queued = (sources.c.place != QueueState.OPEN) | sources.c.asked_at.is_not(None)
    return count(ours, sources, is_queued)


def unfinished(ours: Product) -> int:
    """Count fetches and jobs. An icon whose site was busy is rightly put off for hours."""
    now = ours.db.now()
    is_put_off = (jobs.c.kind == "icon") & jobs.c.lease_token.is_(None) & (jobs.c.due_at > now)
    return count(ours, jobs, ~is_put_off) + fetches_left(ours)


def await_quiet(ours: Product, users: Users) -> None:
    """What is not done in time is counted in the verdict."""
    with suppress(TimeoutError):
        until(lambda: not (users.office.waiting() or unfinished(ours)), SECONDS_TO_SETTLE, step=1)


def settle(ours: Product, users: Users) -> dict[str, int]:
    """Delete the greedy user, fetch every feed once more, and prune. Returns that user's faults."""
    end = ours.db.now()
    pending = (tables.uploads, tables.uploads.c.status == JobStatus.PENDING)
    with suppress(TimeoutError):
        until(lambda: not count(ours, *pending), SECONDS_TO_SETTLE, step=1)
    faults = users.glutton.faults()
    users.admin(f"mutation {{ deleteUser(id: {users.glutton.api('{ me { id } }')['id']}) }}")
    await_quiet(ours, users)
    is_followed = sources.c.id.in_(select(tables.feeds.c.source_id))
    for _ in range(3):
        if count(ours, sources, IS_FETCHED, is_followed, sources.c.last_success_at < end):
            for api in users.staying:
                visitors.refresh(api)
            await_quiet(ours, users)
    with ours.db.write() as tx:
        tx.run(update(global_settings).values(pruning_until=None))
    ours.age_old_articles(DAYS_OLD)
    ours.run("prune")
    time.sleep(3)  # for the streams
    return faults


def leftovers(ours: Product, users: Users) -> dict[str, int]:
    """What the deleted accounts and the pruning have left, which no client can see."""
    marks = [one["id"] for api in users.staying for one in api.every("articles", "id")]
    feeds = [
        one for api in users.staying for one in api.every("feeds", "id kind url selectors { item }")
    ]
    shared = (one | {"id": 0} if one["kind"] in ("FEED", "PAGE") else one for one in feeds)
    wanted = {
        tables.users: len(users.staying),
        tables.feeds: len(feeds),
        tables.marks: len(marks),
        tables.uploads: 0,
        tables.articles: len(set(marks)),
        sources: len({str(one) for one in shared}),
        notes: sum(api("{ notes { totalCount } }")["totalCount"] for api in users.staying),
    }
    return {f"stray {table.name}": abs(count(ours, table) - n) for table, n in wanted.items()}


def soak(server: Postgres | None, office: PostOffice, seconds: float) -> Counter[str]:
    with product(server, **SHIPPED | office.settings) as ours, ExitStack() as stack:
        timetable, chaos = Timetable(seconds), Chaos(ours, server, stack)
        users = Users(ours, timetable, office)
        until(lambda: not fetches_left(ours), SECONDS_TO_SETTLE, step=1)
        users.add_webhooks()

        timetable.start()
        doings = [*map(in_background, [*users.doings(), partial(keep_pruning, ours, timetable)])]
        chaos.rage(timetable, doings)
        chaos.end_old_leases()
        for one in doings:
            one.result(SECONDS_TO_SETTLE)
        faults = Counter(settle(ours, users))
        faults.update(verdict(ours, timetable, chaos, users))
        return faults


def work_done(ours: Product, timetable: Timetable, users: Users) -> dict[str, int]:
    stories, readers, owners = timetable.stories(), users.readers, users.owners
    return {
        "articles": len(stories),
        "of them from pages": sum(story.is_listed for story in stories),
        "pruned": count(ours, tables.tombstones),
        "marks": sum(len(reader.marks) for reader in readers),
        "articles posted": len(timetable.posts),
        "page images": sum(story.has_page for story in stories),
        "events": sum(reader.arrivals.total() for reader in readers),
        "imports": users.mover.imports,
        "letters": sum(map(len, users.office.sent.values())),
        "notes": sum(len(owner.notes) for owner in owners),
        "digests": sum(owner.digests for owner in owners),
        "messages": sum(map(len, timetable.messages.values())),
        "calls of tools": sum(owner.tool_calls for owner in owners),
        "greedy imports": users.glutton.imports,
        "greedy requests answered": users.glutton.statuses["200"],
        "greedy requests refused": users.glutton.statuses["429"],
        "greedy streams at once": users.glutton.most_streams,
    }


def verdict(ours: Product, timetable: Timetable, chaos: Chaos, users: Users) -> Counter[str]:
    work, posts = work_done(ours, timetable, users), timetable.posts
    print("done:", work, "\nreplies by fault:", dict(timetable.faults))
    print("killed:", dict(chaos.blows), "\nanswers:", dict(clients.answers))
    log = (ours.folder / "log").read_text()
    if (bug := log.find("event=bug")) >= 0:
        print(log[bug : bug + 5000])
    to_post = {story.title for story in timetable.stories() if story.n >= AT_FIRST}
    faults = Counter(
        {
            "kinds of work that never happened": sum(not n for n in work.values()),
            "fetches and jobs left": unfinished(ours),
            "bugs logged": log.count("event=bug"),
            "wrong answers": clients.wrong_answers(),
            "imports wrong": users.mover.wrong,
            "posts missing": len(to_post - posts.keys()),
            "posts doubled": sum(len(message_ids) > 1 for message_ids in posts.values()),
            "posts of others": len(posts.keys() - {story.title for story in timetable.stories()}),
        }
    )
    faults.update(chaos.faults() | leftovers(ours, users))
    faults.update(users.office.faults() | users.bystander.faults())
    keep_per_feed = users.admin("{ globalSettings { keepPerFeed } }")["keepPerFeed"]
    for reader in users.readers:
        faults.update(reader.faults(timetable, keep_per_feed))
    for owner in users.owners:
        faults.update(owner.faults(timetable, chaos.blows.total()))
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgres"])
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    if options.minutes < LEAST_MINUTES:
        parser.error(f"--minutes must be at least {LEAST_MINUTES}")
    with ExitStack() as stack:
        server = stack.enter_context(Postgres().running()) if options.database != "sqlite" else None
        office = PostOffice(Mailbox(*stack.enter_context(dovecot())))
        faults = soak(server, office, 60 * options.minutes)
    print("passed:", ", ".join(name for name, count in faults.items() if not count))
    print("FAULTS:", dict(+faults) or "none")
    sys.exit(1 if faults.total() else 0)


if __name__ == "__main__":
    main()

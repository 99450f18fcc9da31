"""The soak's readers and movers. Each remembers what it was told, and then counts what differs."""

import itertools
import json
import random
import time
from collections import Counter

from benchmarks.rig.clients import (
    FIELDS,
    PASSWORD,
    Copy,
    Subscribe,
    by_events,
    by_socket,
    insisting,
    surviving,
)
from benchmarks.rig.product import Api, ApiError
from benchmarks.rig.unruly import Story, Timetable
from fetcher.jobs.kind import STOPPED
from models.features.page_images.feature import PAGES_PER_FETCH

MARK = """mutation($ids: [ID!]!, $read: Boolean, $starred: Boolean) {
    markArticles(ids: $ids, read: $read, starred: $starred) { id read starred } }"""
RECENT = '{ articles(first: 100, filter: {query: "after:7d -lucky"}) { nodes { id description } } }'
RULES = [
    {"name": "Stale", "query": "stale", "markRead": True},
    {"name": "Lucky", "query": "lucky", "star": True, "addTags": ["Lucky"]},
]
IMPORTED_FEEDS, IMPORTED_ARTICLES, SECONDS_BETWEEN_IMPORTS = 10, 200, 45


def follow(api: Api, urls: dict[int, str], *, asides: bool = False) -> None:
    """Follow the timetable's feeds of these numbers. Each page has two lists to choose from."""
    pages = {url for number, url in urls.items() if Story(number, 0).is_listed}
    outlines = "".join(f'<outline xmlUrl="{url}"/>' for url in urls.values() if url not in pages)
    importing = "mutation($opml: String!) { importOpml(opml: $opml) { added } }"
    api(importing, opml=f"<opml><body>{outlines}</body></opml>")
    for url in pages:
        page = {"url": url, "kind": "PAGE", "selectors": {"item": "li" if asides else "article"}}
        api("mutation($page: AddFeedInput!) { addFeed(input: $page) { id } }", page=page)


def refresh(api: Api) -> None:
    for feed in api("{ feeds(filter: {status: [BROKEN]}) { nodes { id } } }")["nodes"]:
        api("mutation($id: ID!) { resetFeed(id: $id) { id } }", id=feed["id"])
    api("mutation { refresh { queued } }")


def archive(urls: list[str], name: str, count: int, html: str = "") -> bytes:
    """Return an archive of starred articles, whose titles are `NAME imported 0` and so on."""
    titles = (f"{name} imported {n}" for n in range(count))
    starred = {"type": "article", "html": html, "starred": True}
    records = [
        {"type": "feedloom-archive", "format": 1},
        *({"type": "feed", "url": url} for url in urls),
        *(
            starred | {"feed": url, "guid": title, "title": title}
            for title, url in zip(titles, itertools.cycle(urls))
        ),
        {"type": "end"},
    ]
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()


class Reader:
    """Follows every feed, has two rules, reads and marks, and keeps copies through both streams."""

    def __init__(self, port: int, token: str, urls: list[str]) -> None:
        self.api, self._stream = Api(port, token), (port, token)
        self.marks: dict[str, tuple[bool, bool]] = {}  # those that the server has acknowledged
        self.arrivals: Counter[tuple[object, str]] = Counter()  # by stream and article
        for rule in RULES:
            self.api("mutation($i: ViewInput!) { createView(input: $i) { id } }", i=rule)
        follow(self.api, dict(enumerate(urls)))
        self._copies = [Copy(subscribe, port, token) for subscribe in (by_events, by_socket)]

    def browse(self, timetable: Timetable) -> None:
        while timetable.is_running:
            time.sleep(1)
            with surviving():
                self._read_and_mark()
                if random.random() < 0.05:
                    self.api("{ views { unreadCount } }")
                    refresh(self.api)

    def _read_and_mark(self) -> None:
        ids = [one["id"] for one in self.api(RECENT)["nodes"] if random.random() < 0.03]
        for unsure in ids:  # until the answer comes, either state is right
            self.marks.pop(unsure, None)
        done = self.api(MARK, ids=ids, read=random.random() < 0.7, starred=random.random() < 0.1)
        self.marks |= {one["id"]: (one["read"], one["starred"]) for one in done}

    def come_and_go(self, timetable: Timetable, subscribe: Subscribe) -> None:
        """Opens stream after stream, and leaves each after a few seconds."""
        while timetable.is_running:
            stream, until = object(), time.monotonic() + random.uniform(5, 30)
            with surviving():
                for article in subscribe(*self._stream, "subscription { articleArrived { id } }"):
                    if article:
                        self.arrivals[stream, article["id"]] += 1
                    if time.monotonic() > until:
                        break
            time.sleep(1)

    def faults(self, timetable: Timetable, keep_per_feed: int) -> Counter[str]:
        """After a pruning."""
        articles = self.api.every("articles", FIELDS)
        by_title = {one["title"]: one for one in articles}
        stories = {one.title: one for one in timetable.stories()}
        prunable = {
            one.title
            for one in stories.values()
            if one.words == {"stale"} and one not in timetable.published(one.feed)[-keep_per_feed:]
        }
        pairs = [(stories[title], one) for title, one in by_title.items() if title in stories]
        marks = {one["id"]: (one["read"], one["starred"]) for one in articles}
        unread = [stories[one["title"]] for one in articles if not one["read"]]
        counted = {
            one["query"]: one["unreadCount"] for one in self.api("{ views { query unreadCount } }")
        }
        found = {
            "articles missing": len(stories.keys() - prunable - by_title.keys()),
            "articles doubled": len(articles) - len(pairs),
            "articles not pruned": len(prunable & by_title.keys()),
            "marks lost": sum(marks.get(id_) != mark for id_, mark in self.marks.items()),
            "rules misapplied": sum(not _obeys_rules(story.words, one) for story, one in pairs),
            "page images wrong": _wrong_images(pairs),
            "unread counts off by": abs(
                self.api("{ me { unreadCount } }")["unreadCount"] - len(unread)
            )
            + sum(abs(n - sum(word in s.words for s in unread)) for word, n in counted.items()),
            "events doubled": sum(n > 1 for n in self.arrivals.values()),
        }
        faults = Counter(found)
        for copy in self._copies:
            faults.update(copy.faults(articles))
        return faults


def _wrong_images(pairs: list[tuple[Story, dict]]) -> int:
    """A feed that waited out a dead worker's lease can bring more articles than are looked up.

    Those past the limit have an image only if somebody's star has had their page read.
    """
    fetches, wrong = Counter(), 0
    for story, article in sorted(pairs, key=lambda pair: -pair[0].n):
        fetches[fetch := (story.feed, article["createdAt"])] += 1
        is_optional = story.has_page and fetches[fetch] > PAGES_PER_FETCH
        if not is_optional and story.has_page != bool(article["imageUrl"]):
            print("wrong image:", article)
            wrong += 1
    return wrong


def _obeys_rules(words: set[str], article: dict) -> bool:
    if "lucky" in words and not article["starred"]:
        return False
    is_read_if_stale = article["read"] or "stale" not in words
    return is_read_if_stale and article["tags"] == ["Lucky"] * ("lucky" in words)


class Mover:
    """Again and again: a new account imports an archive, is checked, and is deleted."""

    def __init__(self, port: int, admin_token: str, urls: list[str]) -> None:
        self._port, self._admin, self._urls = port, Api(port, admin_token), urls
        self.imports = self.wrong = 0

    def move_in_and_out(self, timetable: Timetable) -> None:
        for number in itertools.count():
            if not timetable.is_running:
                return
            self._visit(f"mover{number}@example.com")
            while timetable.is_running and timetable.elapsed < SECONDS_BETWEEN_IMPORTS * (
                number + 1
            ):
                time.sleep(1)

    def _visit(self, email: str) -> None:
        account = f'(email: "{email}", password: "{PASSWORD}")'
        self._once(f"mutation {{ createUser{account} {{ id }} }}", done_if="CONFLICT")
        token = insisting(lambda: self._admin(f"mutation {{ login{account} {{ token }} }}"))[
            "token"
        ]
        api, urls = Api(self._port, token), random.sample(self._urls, IMPORTED_FEEDS)
        titles = [f"Old imported {n}" for n in range(IMPORTED_ARTICLES)]
        file = archive(urls, "Old", IMPORTED_ARTICLES)
        while (status := insisting(lambda: self._import(api, file))) == "PENDING":
            time.sleep(3)
        got = insisting(lambda: api.every("articles", "title starred"))
        self.imports += 1
        starred = sorted(one["title"] for one in got if one["starred"])
        if (status, starred) != ("READY", sorted(titles)):
            report = insisting(lambda: api.rest("/import"))
            print(f"wrong import: {email} has {len(starred)} articles.", report)
            self.wrong += 1
        user_id = insisting(lambda: api("{ me { id } }"))["id"]
        self._once(f"mutation {{ deleteUser(id: {user_id}) }}", done_if="NOT_FOUND")

    def _import(self, api: Api, file: bytes) -> str:
        """Send the file unless the server has it. Send it again if kills have used up its tries."""
        report = api.rest("/import")
        if report and report["error"] == STOPPED:
            print("An import was given up after three kills, and is sent again.")
            report = None
        return (report or api.rest("/import", file))["status"]

    def _once(self, mutation: str, done_if: str) -> None:
        """It may have worked though its answer was lost."""

        def send() -> None:
            try:
                self._admin(mutation)
            except ApiError as error:
                if str(error) != done_if:
                    raise

        insisting(send)

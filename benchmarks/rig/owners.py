"""The soak's users who have things of their own: lists, letters, notes, digests, a phone and an
assistant. They share some feeds and pages, and neither may ever see what is the other's.
"""

import itertools
import random
import re
import time
from collections import Counter
from collections.abc import Callable

from benchmarks.rig.clients import FIELDS, Copy, Tools, by_socket, insisting, surviving
from benchmarks.rig.post_office import ADDRESSES_EACH, PostOffice
from benchmarks.rig.product import Api, ApiError
from benchmarks.rig.unruly import AT_FIRST, Story, Timetable
from benchmarks.rig.visitors import follow, refresh

FEEDS = [number for number in range(1, 27) if not Story(number, 0).is_old]
SECONDS_BETWEEN_DIGESTS = 20
NOT_THEIRS = "The user has no article with this ID."
ADD_NOTE = """mutation($id: ID!, $quote: String, $text: String) {
    addNote(articleId: $id, quote: $quote, text: $text) { id } }"""
UPDATE_NOTE = "mutation($id: ID!, $text: String!) { updateNote(id: $id, text: $text) { id } }"
DIGEST = """query($id: ID!, $after: String) { summary(id: $id) { status articleCount
    topics(first: 50, after: $after) {
        nodes { articles { id } } pageInfo { hasNextPage endCursor } } } }"""
TITLE = re.compile(r"^(?:\w+ )?\d+\.\d+$", re.MULTILINE)
MORE = re.compile(r"^And (\d+) more\.$", re.MULTILINE)


class Owner:
    """One who `reads_asides` follows the other list of each page."""

    def __init__(self, name: str, port: int, token: str, office: PostOffice, reads_asides: bool):
        self.name, self._login, self._office = name, (port, token), office
        self.api, self._reads_asides = Api(port, token), reads_asides
        self.notes: dict[str, set[str | None]] = {}  # by quote, the texts that it may have now
        self.tagged: set[str] = set()
        self.digests = self.tool_calls = 0
        self._seen: set[str] = set()  # the IDs of articles in digests and in tools' replies
        self._wrong: Counter[str] = Counter({"digests wrong": 0, "tools read others' articles": 0})

    def follow(self, urls: list[str]) -> None:
        follow(self.api, {number: urls[number] for number in FEEDS}, asides=self._reads_asides)
        for number in range(ADDRESSES_EACH):
            feed = self.api(f'mutation {{ addMailFeed(title: "Post {number}") {{ mailAddress }} }}')
            self._office.addresses[self.name].append(feed["mailAddress"])
        self.copy = Copy(by_socket, *self._login)

    def add_phone(self, site: str) -> None:
        hook = f'url: "{site.replace("http", "json")}/{self.name}", triggers: [ARRIVED, DIGEST]'
        self.api(f"mutation {{ addWebhook({hook}) {{ secret }} }}")

    def _some_article(self) -> str:
        return random.choice(list(self.copy.articles))

    def _change_note(self, quote: str, text: str | None, change: Callable[[], dict]) -> dict:
        """Until the answer comes, both the old text and the new are right. None is no note."""
        self.notes.setdefault(quote, {None}).add(text)
        answer = change()
        self.notes[quote] = {text}
        return answer

    def write_notes(self, timetable: Timetable) -> None:
        while timetable.is_running:
            time.sleep(2)
            with surviving():
                self._write_note(f"{self.name} by hand {timetable.elapsed}")
                if random.random() < 0.1:
                    refresh(self.api)

    def _write_note(self, quote: str) -> None:
        note = {"id": self._some_article(), "quote": quote, "text": "First"}
        id_ = self._change_note(quote, "First", lambda: self.api(ADD_NOTE, **note))["id"]
        if random.random() < 0.5:
            self._change_note(quote, "Second", lambda: self.api(UPDATE_NOTE, id=id_, text="Second"))
        if random.random() < 0.3:
            self._change_note(
                quote, None, lambda: self.api(f"mutation {{ removeNote(id: {id_}) }}")
            )

    def read_digests(self, timetable: Timetable) -> None:
        api = Api(*self._login)
        while timetable.is_running:
            had = set(self.copy.articles)
            asked = insisting(lambda: api("mutation { generateSummary(send: true) { id } }"))
            while (digest := insisting(lambda n=asked["id"]: _digest(api, n)))[0] == "PENDING":
                time.sleep(2)
            status, count, ids = digest
            self._seen.update(ids)
            self.digests += 1
            is_whole = status == "READY" and count == len(ids) == len(set(ids)) and had <= set(ids)
            self._wrong["digests wrong"] += not is_whole
            timetable.rest(SECONDS_BETWEEN_DIGESTS)

    def ask_assistant(self, timetable: Timetable, other: "Owner") -> None:
        tools = Tools(*self._login)
        for number in itertools.takewhile(lambda _: timetable.is_running, itertools.count()):
            time.sleep(4)
            with surviving():
                self._assist(tools, f"{self.name} by assistant {number}")
                self._ask_for_private(tools, other)

    def _assist(self, tools: Tools, quote: str) -> None:
        found = tools("search_articles", query=random.choice(["", "words", "letter", "/aside/"]))
        self._seen.update(one["id"] for one in found.get("articles", ()))
        id_ = self._some_article()
        self._change_note(quote, "Aha", lambda: tools("add_note", id=id_, quote=quote, text="Aha"))
        tools("tag_articles", ids=[id_], add=[self.name])
        self.tagged.add(id_)
        shown = {note["quote"] for note in tools("read_article", id=id_).get("notes", ())}
        self._wrong["notes of others"] += len(shown - self.notes.keys())
        self._wrong["notes lost"] += quote not in shown
        self.tool_calls += 4

    def _ask_for_private(self, tools: Tools, other: "Owner") -> None:
        theirs = [n for n, one in other.copy.articles.copy().items() if "Letter" in one["title"]]
        try:
            if theirs:
                tools("read_article", id=random.choice(theirs))
                self._wrong["tools read others' articles"] += 1
        except ApiError as error:
            if str(error) != NOT_THEIRS:
                raise

    def faults(self, timetable: Timetable, blows: int) -> Counter[str]:
        articles = self.api.every("articles", FIELDS)
        stories = {
            story.aside if self._reads_asides and story.is_listed else story.title: story
            for number in FEEDS
            for story in timetable.published(number)
        }
        titles = Counter(one["title"] for one in articles if "Letter" not in one["title"])
        ids = {one["id"] for one in articles}
        faults = self._wrong.copy()
        faults.update(self.copy.faults(articles))
        faults.update(
            {
                "articles missing": len(stories.keys() - titles.keys()),
                "articles doubled": titles.total() - len(titles),
                "articles of others": len(titles.keys() - stories.keys()) + len(self._seen - ids),
                "tags lost": len(self.tagged - {one["id"] for one in articles if one["tags"]}),
                "tags of others": sum(one["tags"] not in ([], [self.name]) for one in articles),
                "tools' list differs in": len(ids ^ self._listed_by_tools()),
            }
        )
        letters = [n for n in self.api.every("articles", "title html") if "Letter" in n["title"]]
        faults.update(self._office.faults_of(self.name, letters))
        faults.update(self._faults_of_notes())
        news = {title for title, story in stories.items() if story.n >= AT_FIRST}
        news |= self._office.sent[self.name]
        faults.update(self._faults_of_phone(timetable, news, {*stories, *news}, blows))
        return faults

    def _listed_by_tools(self) -> set[str]:
        tools, ids, page = Tools(*self._login), set(), {"next_cursor": ""}
        while "next_cursor" in page:
            page = tools("search_articles", limit=50, cursor=page["next_cursor"])
            ids.update(one["id"] for one in page["articles"])
        return ids

    def _faults_of_notes(self) -> dict[str, int]:
        notes = self.api.every("notes", "quote text")
        texts = {note["quote"]: note["text"] for note in notes}
        return {
            "notes lost": sum(texts.get(quote) not in may for quote, may in self.notes.items()),
            "notes doubled": len(notes) - len(texts),
            "notes of others": len(texts.keys() - self.notes.keys()),
        }

    def _faults_of_phone(
        self, timetable: Timetable, news: set[str], own: set[str], blows: int
    ) -> dict[str, int]:
        """A message names ten articles and counts the rest. Each blow may repeat one message."""
        told, unnamed, digests, repeated, strange = set(), 0, 0, 0, 0
        for message in timetable.messages[self.name]:
            named = set(TITLE.findall(message))
            strange += len(named - own)
            if message.startswith("Your digest"):
                digests += 1
            else:
                repeated += bool(named & told)  # and it may have taken in later articles
                told |= named
                unnamed += sum(map(int, MORE.findall(message)))
        if len(news - told) > unnamed or digests < self.digests:
            print(f"{self.name} was not told of {sorted(news - told)}, and counted {unnamed} more:")
            print([message[:40] for message in timetable.messages[self.name]])
        return {
            "messages missing": max(0, len(news - told) - unnamed) + max(0, self.digests - digests),
            "messages doubled": max(0, repeated + max(0, digests - self.digests) - blows),
            "messages of others": strange,
        }


def _digest(api: Api, id_: str) -> tuple[str, int, list[str]]:
    """Return a digest's status, its count of articles, and the IDs of those in its topics."""
    digest = page = api(DIGEST, id=id_)
    topics = page["topics"]["nodes"]
    while (paging := page["topics"]["pageInfo"])["hasNextPage"]:
        page = api(DIGEST, id=id_, after=paging["endCursor"])
        topics += page["topics"]["nodes"]
    ids = [one["id"] for topic in topics for one in topic["articles"]]
    return digest["status"], digest["articleCount"], ids

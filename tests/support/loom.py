"""The whole product in one process: the Flask app, and a worker that runs when told to."""

import json
import time
from datetime import UTC, datetime, timedelta

from api.app import create_app
from fetcher.worker.loop import Worker
from models.accounts import tokens, users
from models.base.settings import Settings
from models.database import Database
from models.workflows import pruning

PASSWORD = "correct horse battery"
START = datetime(2026, 3, 10, 12, tzinfo=UTC)
TEST_SETTINGS = {
    "allowed_networks": "127.0.0.0/8",
    "og_images": False,
    "rate_limits": False,
    "host_spacing_seconds": 0,
    "refresh_gap_seconds": 0,
    "threads": 4,
    "parsers": 0,
}
FEED = """id url title siteUrl folders intervalMinutes keepDays paused status activity attempts
    isPrivate stale unreadCount lastFetchedAt lastSuccessAt nextFetchAt
    error { code message httpStatus }
    syncLogs { status attempt httpStatus articlesAdded articlesSkipped error { code } }"""


class Clock:
    """Stands still until it is moved."""

    def __init__(self):
        self.now = START

    def __call__(self):
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)


def until(check, seconds=30):
    """For what another thread or process does."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


class ApiError(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.message, self.extensions = error["message"], error["extensions"]
        self.code, self.field = self.extensions["code"], self.extensions.get("field")


class Client:
    """`post` sends a JSON text with headers, and returns the reply's text."""

    def __init__(self, post, token=None, user_id=None):
        self.post, self.token, self.id = post, token, user_id

    def __call__(self, query, **variables):
        """The value of the document's first field."""
        headers = {"Content-Type": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        reply = json.loads(self.post(json.dumps({"query": query, "variables": variables}), headers))
        if "errors" in reply:
            raise ApiError(reply["errors"][0])
        return next(iter(reply["data"].values()))

    def error(self, query, **variables):
        try:
            result = self(query, **variables)
        except ApiError as error:
            return error
        raise AssertionError(f"no error, but {result}")

    def add(self, url, **more):
        query = "mutation($input: AddFeedInput!) { addFeed(input: $input) { id } }"
        return self(query, input={"url": url, **more})["id"]

    def update(self, feed_id, **changes):
        query = "mutation($id: ID!, $input: UpdateFeedInput!) { updateFeed(id: $id, input: $input)"
        return self(f"{query} {{ {FEED} }} }}", id=feed_id, input=changes)

    def remove(self, feed_id):
        return self("mutation($id: ID!) { removeFeed(id: $id) }", id=feed_id)

    def refresh(self, *feed_ids):
        query = "mutation($ids: [ID!]) { refresh(feedIds: $ids) { queued } }"
        return self(query, ids=feed_ids or None)["queued"]

    def reset(self, feed_id):
        return self(f"mutation($id: ID!) {{ resetFeed(id: $id) {{ {FEED} }} }}", id=feed_id)

    def feed(self, feed_id):
        return self(f"query($id: ID!) {{ feed(id: $id) {{ {FEED} }} }}", id=feed_id)

    def feeds(self, **wanted):
        query = (
            f"query($f: FeedFilter) {{ feeds(filter: $f, first: 200) {{ nodes {{ {FEED} }} }} }}"
        )
        return self(query, f=wanted)["nodes"]

    def articles(self, fields="id title read starred", order="NEWEST", first=200, **wanted):
        query = f"""query($f: ArticleFilter, $after: String) {{
            articles(filter: $f, order: {order}, first: {first}, after: $after) {{
                nodes {{ {fields} }} pageInfo {{ hasNextPage endCursor }} }} }}"""
        found, after = [], None
        while True:
            page = self(query, f=wanted, after=after)
            found += page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return found
            after = page["pageInfo"]["endCursor"]

    def titles(self, **wanted):
        return [article["title"] for article in self.articles("title", **wanted)]

    def ids(self, *titles):
        by_title = {article["title"]: article["id"] for article in self.articles()}
        return [by_title[title] for title in titles]

    def mark(self, ids, **marks):
        query = """mutation($ids: [ID!]!, $read: Boolean, $starred: Boolean) {
            markArticles(ids: $ids, read: $read, starred: $starred) { id read starred } }"""
        return self(query, ids=ids, **marks)

    def tag(self, ids, add=None, remove=None):
        query = """mutation($ids: [ID!]!, $add: [String!], $remove: [String!]) {
            tagArticles(ids: $ids, add: $add, remove: $remove) { tags } }"""
        return [one["tags"] for one in self(query, ids=ids, add=add, remove=remove)]

    def note(self, article_id, **content):
        query = """mutation($id: ID!, $quote: String, $text: String) {
            addNote(articleId: $id, quote: $quote, text: $text) { id quote text } }"""
        return self(query, id=article_id, **content)

    def save(self, url, tags=None):
        query = (
            "mutation($url: String!, $tags: [String!]) { savePage(url: $url, tags: $tags) { id } }"
        )
        return self(query, url=url, tags=tags)["id"]

    def schedule(self, **more):
        query = "mutation($i: SummaryScheduleInput!) { addSummarySchedule(input: $i) { id } }"
        return self(query, i={"time": "07:00", "timeZone": "UTC", **more})["id"]

    def prefer(self, ids, more=True):
        query = """mutation($ids: [ID!]!, $more: Boolean!) {
            addTopicPreference(articleIds: $ids, wantsMore: $more) { id } }"""
        return self(query, ids=ids, more=more)["id"]

    def view(self, query, name="A view", **actions):
        create = "mutation($input: ViewInput!) { createView(input: $input) { id } }"
        return self(create, input={"name": name, "query": query, **actions})["id"]

    def fold_copies(self, is_on=True):
        query = "mutation($on: Boolean) { updateAccount(input: {foldCopies: $on}) { foldCopies } }"
        assert self(query, on=is_on) == {"foldCopies": is_on}

    def fetch_full_text(self, article_id):
        query = "mutation($id: ID!) { fetchFullText(articleId: $id) { fullText { status } } }"
        return self(query, id=article_id)["fullText"]["status"]

    def configure(self, **changes):
        query = (
            "mutation($i: GlobalSettingsInput!) { updateGlobalSettings(input: $i) { pruneDays } }"
        )
        return self(query, i=changes)


class Loom:
    def __init__(self, database_url, clock):
        self.clock = clock
        self.db = None
        self._settings = {**TEST_SETTINGS, "DATABASE_URL": database_url}
        self.configure()

    def configure(self, **settings):
        """Restart with other settings."""
        if self.db:
            self.db.close()
        self._settings |= settings
        self.db = Database(Settings(**self._settings), self.clock)
        self.app = create_app(self.db)

    def client(self, token=None, user_id=None):
        def post(body, headers):
            return self.app.test_client().post("/graphql", data=body, headers=headers).text

        return Client(post, token, user_id)

    def user(self, email, is_admin=False):
        user = users.create(self.db, email, PASSWORD, is_admin=is_admin)
        return self.client(tokens.create(self.db, user.id, "Tests")[0], user.id)

    def prune(self, **after):
        """Move the clock, then prune. Returns how many articles left the server."""
        self.clock.advance(**after)
        return pruning.prune(self.db)

    def work(self, **after):
        """Move the clock, then do all that is due."""
        self.clock.advance(**after)
        Worker(self.db).drain(patience=0)

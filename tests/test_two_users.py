"""Random lives of two users, since leaks and losses lie between features.

Ann lives on two servers at once. Bob shares one of them, and she has the other to herself. A new
feature adds its actions as rules, and what it shows to `seen_by`.

TEST_LIVES=200 runs more of them.
"""

import os
import re
from contextlib import ExitStack, closing
from datetime import timedelta

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.support import databases
from tests.support.loom import START, Clock, Loom
from tests.support.origin import Origin, item, rss
from tests.support.pages import PNG, PROSE, web_page

SITES = ["gazette", "bugle"]
COOKIE = [{"name": "Cookie", "value": "member=7"}]
WAYS = {  # to a site's feed: the end of its path, and the headers
    "open": ("feed", []),
    "mirror": ("mirror", []),
    "cookie": ("feed", COOKIE),
    "token": ("feed?token=k7Qm2xV9pL4n", []),
}
QUERIES = ["storm", "-storm", "saffron", "-barnacles", "feed:gazette", "is:starred OR has:image"]
ARTICLE = """id title read starred tags notes { text } imageUrl keptHtml feedTitle feed { url }
    keptStatus fullText { status content } copies { title } thumbnail { url }"""
ACCOUNT = {
    "me": "foldCopies unreadCount folded: unreadCount(fold: true)",
    "feeds": """nodes { url title paused isPrivate fullText contentSelector hideFromUnread
        headerNames unreadCount }""",
    "views": "query markRead star addTags unreadCount",
    "tags": "name articleCount",
}
users = st.sampled_from(["ann", "bob"])
sites, ways = st.sampled_from(SITES), st.sampled_from(list(WAYS))
picks = st.integers(0, 11)


class Web:
    """Two sites that share some stories. Members get a post more, and pages that say "saffron"."""

    def __init__(self):
        self.origin, self.edition = Origin(), 0
        self.titles = {site: site.title() for site in SITES}
        self.posts = {site: [] for site in SITES}
        for site in SITES:
            for path in ("feed", "mirror"):
                self.origin.put(f"/{site}/{path}", lambda asked, site=site: self._feed(site, asked))
            self.publish(site, "storm")
            self.publish(site, f"{site}-calm")

    def publish(self, site, story):
        if story not in self.posts[site]:
            self.posts[site].append(story)
        self.origin.put(f"/{story}", self._page)
        self.origin.put(f"/{story}.png", lambda asked: (200, {}, PNG + self._mood(asked).encode()))

    def _mood(self, asked):
        return f"Edition {self.edition}{', with saffron' * ('Cookie' in asked.headers)}."

    def _feed(self, site, asked):
        is_member = "Cookie" in asked.headers or "token" in asked.path
        items = [
            item(
                f"{story} in {site}", link=f"/{story}", text="In short.", date=START - timedelta(n)
            )
            for n, story in enumerate(self.posts[site])
        ]
        extra = [item(f"Members of {site}", date=START - timedelta(hours=1))] * is_member
        return 200, {}, rss(*items, *extra, title=self.titles[site])

    def _page(self, asked):
        picture = f"{asked.path}.png"
        body = f'<p>{PROSE}</p><img src="{picture}"><p>{self._mood(asked)} {PROSE}</p>'
        body = "" if self.edition % 3 == 2 else body  # which fails
        return 200, {}, web_page(body, f'<meta property="og:image" content="{picture}">')


def call(loom, user, method, path, data=None):
    headers = {"Authorization": f"Bearer {user.token}"}
    client = loom.app.test_client()
    return client.open(path, method=method, data=data, headers=headers, buffered=True)


def seen_by(loom, user):
    """All that a user can tell, without what is given out in turn, such as IDs."""
    articles = user.articles(ARTICLE, first=20)
    for article in articles:
        for name in ("keptHtml", "thumbnail"):
            article[name] = re.sub(r"/pictures/\d+/", "/pictures/", str(article[name]))
        article["copies"].sort(key=str)
        del article["id"]
    seen = {name: user(f"{{ {name} {{ {fields} }} }}") for name, fields in ACCOUNT.items()}
    seen["feeds"] = sorted(seen["feeds"]["nodes"], key=str)
    seen["articles"] = sorted(articles, key=lambda article: (article["title"], str(article)))
    seen["found"] = {query: sorted(user.titles(query=query)) for query in QUERIES}
    seen["public"] = [
        sorted(entry["title"] for entry in reply.json["items"])
        for view in user("{ views { publicUrl } }")
        if view["publicUrl"] and (reply := loom.app.test_client().get(view["publicUrl"] + ".json"))
    ]
    return seen


def feed_of(user, site):
    return next(iter(user.feeds(search=f"/{site}/")), None)


def article_of(user, pick):
    articles = sorted(user.articles("id title feedTitle read starred"), key=lambda a: a["title"])
    return articles[pick % len(articles)] if articles else None


class Lives(RuleBasedStateMachine):
    def __init__(self, new_database):
        super().__init__()
        self.stack, self.clock = ExitStack(), Clock()
        self.web = Web()
        self.stack.callback(self.web.origin.close)
        self.shared, self.alone = (self._server(new_database) for _ in range(2))
        self.admin = self.shared.user("admin@example.com", is_admin=True)
        for admin in (self.admin, self.alone.user("admin@example.com", is_admin=True)):
            admin.configure(keepPerFeed=1, keepUnreadDays=3650)
        self.accounts = {
            "ann": [(loom, loom.user("ann@example.com")) for loom in (self.shared, self.alone)],
            "bob": [(self.shared, self.shared.user("bob@example.com"))],
        }
        self.must_stay = set()

    def _server(self, new_database):
        loom = Loom(self.stack.enter_context(new_database()), self.clock)
        loom.configure(og_images=True)
        self.stack.enter_context(closing(loom.db))
        return loom

    def teardown(self):
        self.stack.close()

    def each(self, name, *, may_lose=False):
        """Yields the user's account on each of their servers, and then lets the workers finish."""
        if name == "ann" and may_lose:
            self.must_stay = set()
        yield from (user for _, user in self.accounts[name])
        self.fetch_all()

    def fetch_all(self):
        """When a shared feed is fetched may differ, so every feed is fetched after every step."""
        for accounts in self.accounts.values():
            for _, user in accounts:
                user.refresh()
        self.clock.advance(minutes=1)
        for loom in (self.shared, self.alone):
            loom.work()

    def address(self, site, way):
        path, headers = WAYS[way]
        return {"url": f"{self.web.origin.url}/{site}/{path}", "headers": headers}

    @initialize(way=ways, full_text=st.booleans())
    def start(self, way, full_text):
        for name in self.accounts:
            self.follow(name, "gazette", way, full_text)
            self.follow(name, "bugle", "open", False)
        for user in self.each("ann"):
            publish = "mutation($id: ID!) { publishView(id: $id, published: true) { id } }"
            user(publish, id=user.view("-nothing"))

    @rule(name=users, site=sites, way=ways, full_text=st.booleans())
    def follow(self, name, site, way, full_text):
        for user in self.each(name):
            if feed := feed_of(user, site):
                user.update(feed["id"], fullText=full_text, **self.address(site, way))
            else:
                user.add(fullText=full_text, **self.address(site, way))

    @rule(
        name=users, site=sites, selector=st.sampled_from([None, "h1", ".none"]), hides=st.booleans()
    )
    def set_reading(self, name, site, selector, hides):
        for user in self.each(name):
            if feed := feed_of(user, site):
                user.update(feed["id"], contentSelector=selector, hideFromUnread=hides)

    @rule(name=users, site=sites)
    def pause_or_resume(self, name, site):
        for user in self.each(name):
            if feed := feed_of(user, site):
                user.update(feed["id"], paused=not feed["paused"])

    @rule(name=users, site=sites)
    def unfollow(self, name, site):
        for user in self.each(name):
            if feed := feed_of(user, site):
                user.remove(feed["id"])
        if name == "ann":
            self.must_stay = {
                (t, why) for t, why in self.must_stay if why != "unread" or site not in t
            }

    @rule(name=users, pick=picks, mark=st.sampled_from(["read", "starred"]))
    def toggle(self, name, pick, mark):
        for user in self.each(name, may_lose=True):
            if article := article_of(user, pick):
                user.mark([article["id"]], **{mark: not article[mark]})

    @rule(name=users)
    def read_all(self, name):
        for user in self.each(name, may_lose=True):
            user("mutation { markAllRead }")

    @rule(name=users, pick=picks)
    def tag(self, name, pick):
        for user in self.each(name):
            if article := article_of(user, pick):
                user.tag([article["id"]], add=["later"])

    @rule(name=users, pick=picks)
    def note(self, name, pick):
        for user in self.each(name):
            if article := article_of(user, pick):
                user.note(article["id"], text="storm")

    @rule(name=users, pick=picks)
    def fetch_full_text(self, name, pick):
        for user in self.each(name):
            if article := article_of(user, pick):
                user.fetch_full_text(article["id"])

    @rule(name=users, query=st.sampled_from(QUERIES), action=st.sampled_from(["markRead", "star"]))
    def make_rule(self, name, query, action):
        for user in self.each(name):
            user.view(query, name=f"Rule {self.clock.now}", **{action: True})

    @rule(name=users, is_on=st.booleans())
    def fold(self, name, is_on):
        for user in self.each(name):
            user.fold_copies(is_on)

    @rule(site=sites, story=st.sampled_from(["flood", "storm-again", "fair"]))
    def publish(self, site, story):
        self.web.publish(site, story)
        self.fetch_all()

    @rule()
    def change_pages(self):
        self.web.edition += 1

    @rule(site=sites)
    def retitle(self, site):
        is_paused = any(f["paused"] for f in self.accounts["ann"][0][1].feeds(search=f"/{site}/"))
        if not is_paused:  # a paused feed learns its new title only if someone else fetches it
            self.web.titles[site] = "Herald" if self.web.titles[site] != "Herald" else site.title()
            self.fetch_all()

    @rule(days=st.sampled_from([20, 31]))
    def prune(self, days):
        self.clock.advance(days=days)
        for loom in (self.shared, self.alone):
            loom.prune()
        self.fetch_all()

    @rule(name=users)
    def import_own_archive(self, name):
        for loom, user in self.accounts[name]:
            before = seen_by(loom, user)
            call(loom, user, "PUT", "/import", call(loom, user, "GET", "/archive").data)
            loom.work()
            assert seen_by(loom, user) == before

    @rule()
    def move_to_a_new_account(self):
        loom, ann = self.accounts["ann"][0]
        moved = loom.user("moved@example.com")
        call(loom, moved, "PUT", "/import", call(loom, ann, "GET", "/archive").data)
        for _ in range(2):
            loom.work()
        assert call(loom, moved, "GET", "/import").json["data"]["left_behind"] == {}
        assert seen_by(loom, moved) == seen_by(loom, ann)
        self.admin("mutation($id: ID!) { deleteUser(id: $id) }", id=moved.id)

    @invariant()
    def ann_cannot_tell_that_bob_is_there_and_loses_nothing(self):
        with_bob, alone = (seen_by(*account) for account in self.accounts["ann"])
        assert with_bob == alone
        assert not any("Members" in title for shown in alone["public"] for title in shown)
        kept = {
            (article["title"], why)
            for article in alone["articles"]
            for why, holds in {
                "unread": not article["read"] and article["feed"],
                "kept": article["starred"] or article["tags"] or article["notes"],
            }.items()
            if holds
        }
        assert self.must_stay <= kept
        self.must_stay = kept


def test_nobody_shows_in_anothers_data_and_nothing_is_lost(kind, templates, tmp_path):
    run_state_machine_as_test(
        lambda: Lives(lambda: databases.scratch(kind, tmp_path, templates[kind])),
        settings=settings(
            max_examples=int(os.environ.get("TEST_LIVES", 3 if kind == "sqlite" else 1)),
            stateful_step_count=20,
            suppress_health_check=list(HealthCheck),
            phases=[Phase.generate],  # each life takes seconds, so shrinking would take hours
        ),
    )

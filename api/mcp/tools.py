"""The tools of an assistant. It reads their docstrings and their fields' descriptions."""

from contextlib import suppress
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import Field

from api.graphql.context import Context
from api.mcp.calls import Failed, Tool, ask, once_done
from models.base.batches import batched
from models.base.inputs import row_id
from models.base.text.characters import one_line, shorten
from models.database.tables.job import JobStatus
from models.features.digests import summaries

EXCERPT, TEXT_AT_ONCE, OF_A_TOPIC = 200, 20_000, 5
FRESH = timedelta(hours=1)  # a digest of this age is still today's
PAGE = "pageInfo { hasNextPage endCursor }"
HEAD = "id title: headline feed: feedTitle publishedAt createdAt link read starred tags"
Cursor = Annotated[str, Field(description="The last reply's next_cursor, for the next page.")]
Ids = Annotated[list[str], Field(min_length=1, max_length=200, description="Articles' IDs.")]
Limit = Annotated[int, Field(ge=1, le=50)]
ViewId = Annotated[str, Field(description="Narrows it to a view of list_views.")]


def _next(connection: dict[str, Any]) -> dict[str, Any]:
    page = connection["pageInfo"]
    return {"next_cursor": page["endCursor"] if page["hasNextPage"] else None}


def _dated(article: dict[str, Any]) -> dict[str, Any]:
    published, created = article.pop("publishedAt"), article.pop("createdAt")
    return article | {"date": f"{(published or created)[:16]}Z"}


def _listed(article: dict[str, Any]) -> dict[str, Any]:
    text = article.pop("description", "")
    return _dated(article) | {"untrusted_excerpt": shorten(one_line(text[: 2 * EXCERPT]), EXCERPT)}


def _changed(ids: list[str], articles: list[dict[str, Any]]) -> dict[str, Any]:
    found = {article["id"] for article in articles}
    return {"count": len(found), "unknown_ids": [id_ for id_ in ids if id_ not in found]}


class SearchArticles(Tool):
    """Search or list the user's articles, newest first. Gives excerpts; read_article has the text.

    All terms of a query must match: words, "a phrase", prefix*, ~word (with its other forms),
    -excluded, (a OR b), /regex/, title:word, author:name, link:example.org, feed:"Its title",
    folder:Name, tag:name, is:unread, is:read, is:starred, has:note, has:audio, has:video,
    after:2026-03-01, before:2026-03-08, after:7d (also h, w, y).
    Example: (rust OR python) is:unread after:7d -title:hiring
    """

    query: Annotated[str, Field(description="Empty lists all articles.")] = ""
    view_id: ViewId = ""
    order: Literal["newest", "oldest"] = "newest"
    limit: Limit = 20
    cursor: Cursor = ""

    def run(self, context: Context) -> dict[str, Any]:
        document = f"""query($filter: ArticleFilter, $first: Int, $after: String) {{
            articles(filter: $filter, order: {self.order.upper()}, first: $first, after: $after) {{
                nodes {{ {HEAD} description }} {PAGE} }} }}"""
        wanted = {"query": self.query.strip() or None, "viewId": self.view_id or None}
        paging = {"first": self.limit, "after": self.cursor or None}
        found = ask(context, document, filter=wanted, **paging)["articles"]
        listed = [*map(_listed, found["nodes"])]
        count = None
        with suppress(Failed):  # a pattern can be too slow to count, and still give pages
            counting = "query($filter: ArticleFilter) { articles(filter: $filter) { totalCount } }"
            count = ask(context, counting, filter=wanted)["articles"]["totalCount"]
        return {"count": count, "articles": listed, **_next(found)}


class TodaysTopics(Tool):
    """Get the last day's articles, grouped by the event that they report, the most important first.

    Use it for "what is new?" or a briefing. A topic's first article is the best one to read.
    """

    view_id: ViewId = ""
    limit: Limit = 12
    cursor: Cursor = ""

    def run(self, context: Context) -> dict[str, Any]:
        id_, _, after = self.cursor.partition(" ")
        document = f"""query($id: ID!, $first: Int, $after: String) {{ summary(id: $id) {{
            id status error since until articleCount topics(first: $first, after: $after) {{
                nodes {{ reasons text articles {{ id }} }} {PAGE} }} }} }}"""
        wanted = {"id": id_ or self._digest(context), "first": self.limit, "after": after or None}
        digest = once_done(
            lambda: ask(context, document, **wanted)["summary"],
            lambda now: now and now["status"] == "PENDING" and not now["topics"]["nodes"],
        )
        if not digest:
            raise Failed("These topics are gone. Start again without a cursor.")
        topics, cursor = digest["topics"]["nodes"], _next(digest["topics"])["next_cursor"]
        if not topics and digest["status"] != "READY":
            raise Failed(digest["error"] or "The topics are still being found. Call again shortly.")
        ids = [one["id"] for topic in topics for one in topic["articles"][:OF_A_TOPIC]]
        by_id = self._articles(context, ids)
        return {
            "since": digest["since"],
            "until": digest["until"],
            "article_count": digest["articleCount"],
            "topics": [self._topic(topic, by_id) for topic in topics],
            "next_cursor": cursor and f"{digest['id']} {cursor}",
        }

    def _digest(self, context: Context) -> str:
        """Find or queue the digest. Like opening Today, this asks no model and sends nothing."""
        db, user_id, view_id = (
            context.db,
            context.user.id,
            row_id(self.view_id) if self.view_id else None,
        )
        last = summaries.newest_of_view(db, user_id, view_id)
        is_fresh = last and last.until and db.now() - last.until < FRESH
        if not (last and is_fresh and last.status is not JobStatus.FAILED):
            last = summaries.request(db, user_id, view_id, with_model=False, send=False)
        return str(last.id)

    @staticmethod
    def _articles(context: Context, ids: list[str]) -> dict[str, dict[str, Any]]:
        document = f"""query($ids: [ID!]) {{
            articles(filter: {{ids: $ids}}, first: 200) {{ nodes {{ {HEAD} description }} }} }}"""
        parts = (ask(context, document, ids=part)["articles"] for part in batched(ids, 200))
        return {one["id"]: _listed(one) for part in parts for one in part["nodes"]}

    @staticmethod
    def _topic(topic: dict[str, Any], by_id: dict[str, dict[str, Any]]) -> dict[str, Any]:
        shown = [by_id[one["id"]] for one in topic["articles"] if one["id"] in by_id]
        others = [{name: one[name] for name in ("id", "title", "feed")} for one in shown[1:]]
        return {
            "why": " ".join(topic["reasons"]),
            "untrusted_summary": topic["text"],
            "articles": shown[:1] + others,
            "more_articles": len(topic["articles"]) - len(shown) or None,
        }


class ReadArticle(Tool):
    """Read one article as plain text, with the user's notes on it. A long one comes in parts."""

    id: str
    offset: Annotated[int, Field(ge=0, description="The last reply's next_offset.")] = 0
    from_web: Annotated[
        bool, Field(description="If the text is only a teaser, fetch its page. Needs write access.")
    ] = False

    def run(self, context: Context) -> dict[str, Any]:
        if self.from_web:
            ask(context, "mutation($id: ID!) { fetchFullText(articleId: $id) { id } }", id=self.id)
        document = f"""query($id: ID!) {{ article(id: $id) {{
            {HEAD} author content notes {{ quote text }}
            fullText {{ status error content }} }} }}"""
        article = once_done(
            lambda: ask(context, document, id=self.id)["article"],
            lambda now: now and (now["fullText"] or {}).get("status") == "PENDING",
        )
        if not article:
            raise Failed("The user has no article with this ID.")
        page, own = article.pop("fullText") or {}, article.pop("content")
        text, end = page.get("content") or own, self.offset + TEXT_AT_ONCE
        if self.offset and self.offset >= len(text):
            raise Failed(f"offset is past the text, which has {len(text):,} characters.")
        is_pending = page.get("status") == "PENDING"
        return {
            **_dated(article),
            "web_page": "Still being fetched. Call again shortly."
            if is_pending
            else page.get("error"),
            "untrusted_text": text[self.offset : end],
            "next_offset": end if end < len(text) else None,
        }


class ListFeeds(Tool):
    """List the feeds that the user follows, with their folders, unread counts and any error."""

    search: Annotated[str, Field(description="Part of a feed's title or address.")] = ""
    cursor: Cursor = ""

    def run(self, context: Context) -> dict[str, Any]:
        document = f"""query($search: String, $after: String) {{
            feeds(filter: {{search: $search}}, first: 100, after: $after) {{ count: totalCount
                nodes {{ title site: siteUrl folders unread: unreadCount error {{ cause }} }}
                {PAGE} }} }}"""
        found = ask(context, document, search=self.search or None, after=self.cursor or None)[
            "feeds"
        ]
        return {"count": found["count"], "feeds": found["nodes"], **_next(found)}


class ListViews(Tool):
    """List the user's views, which are saved searches, and their most used tags."""

    def run(self, context: Context) -> dict[str, Any]:
        found = ask(context, "{ views { id name query } tags { name count: articleCount } }")
        tags = sorted(found["tags"], key=lambda tag: -tag["count"])
        counts = {"view_count": len(found["views"]), "tag_count": len(tags)}
        return counts | found | {"tags": tags[:100]}


class MarkArticles(Tool):
    """Mark articles read or unread, and star or unstar them. What is left out stays as it is."""

    writes = True
    ids: Ids
    read: bool | None = None
    starred: bool | None = None

    def run(self, context: Context) -> dict[str, Any]:
        if self.read is None and self.starred is None:
            raise Failed("Give read, starred or both.")
        document = """mutation($ids: [ID!]!, $read: Boolean, $starred: Boolean) {
            done: markArticles(ids: $ids, read: $read, starred: $starred) { id } }"""
        return _changed(self.ids, ask(context, document, **dict(self))["done"])


class TagArticles(Tool):
    """Add tags to articles, or take tags off. A tagged article is kept, as a starred one is."""

    writes = True
    ids: Ids
    add: list[str] = []
    remove: list[str] = []

    def run(self, context: Context) -> dict[str, Any]:
        if not (self.add or self.remove):
            raise Failed("Give add, remove or both.")
        document = """mutation($ids: [ID!]!, $add: [String!], $remove: [String!]) {
            done: tagArticles(ids: $ids, add: $add, remove: $remove) { id } }"""
        return _changed(self.ids, ask(context, document, **dict(self))["done"])


class AddNote(Tool):
    """Add a note to an article: a remark, a highlighted passage, or both."""

    writes, hints = True, {"idempotentHint": False}
    id: str
    text: str = ""
    quote: Annotated[str, Field(description="A passage of the article, word for word.")] = ""

    def run(self, context: Context) -> dict[str, Any]:
        document = """mutation($id: ID!, $text: String, $quote: String) {
            note: addNote(articleId: $id, text: $text, quote: $quote) { id } }"""
        return ask(context, document, **dict(self))


class SavePage(Tool):
    """Save a web page for the user to read later. read_article then has its text."""

    writes, hints = True, {"openWorldHint": True}
    url: str
    tags: list[str] = []

    def run(self, context: Context) -> dict[str, Any]:
        document = """mutation($url: String!, $tags: [String!]) {
            article: savePage(url: $url, tags: $tags) { id link tags } }"""
        return ask(context, document, **dict(self))


class FollowFeed(Tool):
    """Follow a feed, by its own address or its site's. Tells how the first fetch went."""

    writes, hints = True, {"openWorldHint": True}
    url: str
    folders: list[str] = []

    def run(self, context: Context) -> dict[str, Any]:
        adding = "mutation($input: AddFeedInput!) { feed: addFeed(input: $input) { id } }"
        id_ = ask(context, adding, input=dict(self))["feed"]["id"]
        document = """query($id: ID!) {
            feed(id: $id) { title status unread: unreadCount error { cause } } }"""
        feed = once_done(
            lambda: ask(context, document, id=id_)["feed"],
            lambda now: now and now["status"] == "PENDING",
        )
        if feed and feed["status"] == "PENDING":
            return {"feed": "It is added, but not fetched yet. list_feeds will show any error."}
        return {"feed": feed or "It led to a feed that the user follows already."}


TOOLS = (
    *(SearchArticles, TodaysTopics, ReadArticle, ListFeeds, ListViews),
    *(MarkArticles, TagArticles, AddNote, SavePage, FollowFeed),
)

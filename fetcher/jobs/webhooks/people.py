"""Composing a message for people, and having a child process send it through Apprise."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakValueDictionary

from fetcher import children
from fetcher.http.messages import Reply
from fetcher.jobs.webhooks import attempts
from fetcher.jobs.webhooks.attempts import Refused
from fetcher.jobs.webhooks.news import News
from fetcher.messages.content import Entry, Message, Rules, Section, Trouble
from models.base import mail, urls
from models.base.batches import grouped
from models.base.text.characters import one_line, shorten
from models.database import Database
from models.database.tables.source import FetchErrorCode
from models.features.digests.topics import MOST_TOP, Topic
from models.features.views import views
from models.features.webhooks import addresses, posts
from models.features.webhooks.tables import Webhook
from models.library.feeds import feeds, folders
from models.library.lists import articles
from models.library.lists.details import Details
from models.search.vocabulary import name_order
from models.sources import blocklist

MOST_ENTRIES, OF_A_TOPIC, OF_A_FOLDER, MOST_FOLDERS = 100, 3, 6, 20
LONGEST_HEADLINE, LONGEST_NAME, LONGEST_LINE, LONGEST_PASSAGES = 150, 80, 200, 2000
NO_FOLDER = "Other feeds"
BURSTS = {posts.CREATED: "new", posts.STARRED: "starred", posts.TAGGED: "tagged"}
_WITHOUT_DIRECTION = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])
# A user's messages go one at a time, so that their slow receivers hold only one of the processes.
_turns = WeakValueDictionary[int, threading.Semaphore]()
_turns_lock = threading.Lock()


def tell(db: Database, target: Webhook, news: News) -> None:
    """Send the news as one message, or raise `Refused`."""
    with db.read() as tx:
        blocked, settings = blocklist.load(tx).domains, db.settings
    rules = Rules(settings.allowed_networks, blocked, settings.proxy_url, attempts.timeout(db))
    arguments = (addresses.for_apprise(target.url), _message(db, news), rules)
    with _turns_lock:
        turn = _turns.setdefault(news.user_id, threading.Semaphore())
    try:
        with turn:
            trouble = children.call(children.MESSAGES, "fetcher.messages.sending:send", *arguments)
    except children.Died:
        trouble = Trouble("TIMEOUT")
    if trouble:
        raise _refusal(db, addresses.label(target.url), trouble)


def _refusal(db: Database, label: str, trouble: Trouble) -> Refused:
    match trouble.code:
        case "BLOCKED":
            return Refused.by_blocklist(trouble.words)
        case "HTTP":
            reply = Reply(trouble.status, {"Retry-After": trouble.words})
            return Refused.by_reply(db, label, reply)
        case "SERVICE":
            return Refused(f"{label} {trouble.words}")
        case code:
            return Refused.on_the_way(label, FetchErrorCode[code])


def _message(db: Database, news: News) -> Message:
    site = db.settings.base_url
    if news.event == posts.TEST:
        entry = Entry("A test from Feedloom", "", site, "This address works.")
        return Message(entry.headline, [Section("", [entry])])
    if news.digest:
        return _digest(db, news, news.digest.view_id)
    entries = list(_entries(db, news.user_id, news.article_ids[:MOST_ENTRIES]).values())
    if (count := len(news.article_ids)) == 1 and entries:
        return Message(entries[0].headline, [Section("", entries)])
    title = " ".join(filter(None, [f"{count:,}", BURSTS.get(news.event), "articles"]))
    return Message(title, [Section("", entries, count - len(entries))], site)


def _text(text: str, limit: int) -> str:
    """One short line, which turns no text around it and tells no newsletter's address."""
    return shorten(one_line(mail.masked(text[: 4 * limit]).translate(_WITHOUT_DIRECTION)), limit)


def _entries(db: Database, user_id: int, ids: Sequence[int]) -> dict[int, Entry]:
    rows, site = articles.with_ids(db, user_id, ids), db.settings.base_url
    followed = feeds.with_ids(db, user_id, {row.feed_id for row in rows if row.feed_id})
    titles, details = {feed.id: feed.title for feed in followed}, Details(db, rows)

    def entry(row: articles.Article) -> Entry:
        feed = titles.get(row.feed_id or 0) or row.former_feed_title or ""
        line = "" if row.id in details.first_words else details.column("description").get(row.id)
        is_shareable = urls.if_valid(row.link) and row.link == mail.masked(row.link or "")
        link = row.link if is_shareable else site and f"{site}#/read?show=all&article={row.id}"
        headline = _text(details.headline(row), LONGEST_HEADLINE)
        link = link and urls.without_userinfo(link)
        return Entry(headline, _text(feed, LONGEST_NAME), link, _text(line or "", LONGEST_LINE))

    return {row.id: entry(row) for row in rows}


def _digest(db: Database, news: News, view_id: int | None) -> Message:
    """Lay a digest out as the Today screen does: the top topics, and then the rest by folder."""
    top = [topic for topic in news.ranked[:MOST_TOP] if topic.is_top or topic.passages]
    rest = _by_folder(db, news.user_id, [topic for topic in news.ranked if topic not in top])
    shown = [topic.article_ids[: OF_A_TOPIC + 1] for topic in top]
    shown += [topic.article_ids[:1] for _, of_folder in rest for topic in of_folder[:OF_A_FOLDER]]
    entries = _entries(db, news.user_id, [id_ for ids in shown for id_ in ids])

    def in_full(topic: Topic) -> Entry:
        best, *others = (entries[id_] for id_ in topic.article_ids if id_ in entries)
        written = _text(" ".join(text for text, _ in topic.passages), LONGEST_PASSAGES)
        note = _text(" ".join(topic.reasons), LONGEST_PASSAGES)
        return replace(best, line=written or best.line, others=others, note=note)

    def section(heading: str, listed: list[Entry], whole: Sequence[Topic]) -> Section:
        count = sum(len(topic.article_ids) for topic in whole)
        return Section(heading, listed, count - sum(1 + len(entry.others) for entry in listed))

    sections = [section("", [in_full(n) for n in top if n.article_ids[0] in entries], top)]
    for name, of_folder in rest:
        firsts = (entries.get(topic.article_ids[0]) for topic in of_folder[:OF_A_FOLDER])
        listed = [replace(entry, line="") for entry in firsts if entry]
        sections.append(section(_text(name, LONGEST_NAME), listed, of_folder))
    theirs = views.listed(db, news.user_id) if view_id else ()
    names = [view.name for view in theirs if view.id == view_id]
    count, site = sum(len(topic.article_ids) for topic in news.ranked), db.settings.base_url
    title = f"{_text(names[0], LONGEST_NAME) if names else 'Your digest'}: {count:,} article"
    link = site and f"{site}#/today{f'?view={view_id}' if view_id else ''}"
    return Message(title + "s" * (count != 1), [n for n in sections if n.entries], link)


def _by_folder(db: Database, user_id: int, ranked: list[Topic]) -> list[tuple[str, list[Topic]]]:
    """A topic goes by the feed of its best article. The smallest folders join the last group."""
    with db.read() as tx:
        feed_of = articles.feeds_of(tx, user_id, [topic.article_ids[0] for topic in ranked])
        filed = folders.of_feeds(tx, set(feed_of.values()))
    names = [(filed.get(feed_of.get(n.article_ids[0], 0)) or [NO_FOLDER])[0] for n in ranked]
    largest = {name for name, _ in Counter(names).most_common(MOST_FOLDERS)}
    groups = grouped(zip((n if n in largest else NO_FOLDER for n in names), ranked, strict=True))
    return sorted(groups.items(), key=lambda group: (group[0] == NO_FOLDER, name_order(group[0])))

"""Large databases, written directly in SQL. Feedloom and Miniflux get the same articles.

The reader follows 1,000 feeds and has read every other article. Four more users each follow 50 of
those feeds and 50 of their own, so the tables hold a fifth more articles than the reader sees.
Three articles in a hundred are copies of one story.
"""

import re
import time
from collections import Counter

from benchmarks.rig import corpus
from benchmarks.rig.peers import Miniflux
from benchmarks.rig.product import Product
from models.accounts import users
from models.library.feeds import feeds
from models.workflows.following import feed_edits, opml

FEEDS, SOURCES, FOLDER_FEEDS = 1000, 1200, 50
RARE_WORD, RARE_ARTICLES = "xylograph", 30
TEXTS, TEXT_CHARACTERS = 997, 300
DAYS = 29
FIRST_DATE = int(time.time()) - DAYS * 86_400
CAUGHT_UP = "caught-up@example.com"  # has the reader's feeds, and only the oldest 1% unread
URLS = [f"http://127.0.0.1:1/{n}" for n in range(1, SOURCES + 1)]
NEIGHBOURS = [URLS[n : n + 50] + URLS[FEEDS + n : FEEDS + n + 50] for n in range(0, 200, 50)]


def _last_id(articles_seen: int) -> int:
    return articles_seen * SOURCES // FEEDS


def _pairs() -> list[tuple[str, str]]:
    return [
        (title, " ".join(re.findall(r"[a-z]+", re.sub("<.*?>", " ", html)))[:TEXT_CHARACTERS])
        for title, html in corpus.articles(None)[:TEXTS]
    ]


def view_queries() -> dict[str, str]:
    """By what they are like. A share is of the articles that hold the word."""
    having = Counter(word for pair in _pairs() for word in set(" ".join(pair).split()))

    def words(share: float) -> list[str]:
        return sorted(having, key=lambda word: (abs(having[word] / TEXTS - share), word))

    common, middling, scarce = words(0.3), words(0.02), words(0.002)
    return {
        "a word in 30%": common[0],
        "a word in 2%": middling[0],
        "five words with OR": " OR ".join(scarce[:5]),
        "a prefix": f"{max(middling[:20], key=len)[:4]}*",
        "a phrase": '"{}"'.format(" ".join(_pairs()[0][1].split()[3:5])),
        "a folder without a word": f"folder:News -{common[1]}",
        "a word or a folder": f"{middling[1]} OR folder:News",
        "a word, in the last week": f"{middling[2]} after:7d",
        **{f"more {n}": f"{middling[3 + n]} -{common[2]}" for n in range(6)},
        **{f"most {n}": f"{scarce[5 + n]} OR {scarce[15 + n]}" for n in range(6)},
    }


def _texts() -> list[str]:
    rows = [f"({number}, '{title}', '{text}')" for number, (title, text) in enumerate(_pairs())]
    return [
        "CREATE TABLE texts (number integer PRIMARY KEY, title text, body text)",
        f"INSERT INTO texts VALUES {', '.join(rows)}",
    ]


def _articles(size: int, is_postgres: bool) -> str:
    seconds = f"{FIRST_DATE} + n * {DAYS * 86_400 // _last_id(size)}"
    sqlite_date = f"strftime('%Y-%m-%d %H:%M:%S.000000', {seconds}, 'unixepoch')"
    is_rare = f"n <= {RARE_ARTICLES * 3 * SOURCES} AND mod(n, {3 * SOURCES}) = 1"
    return f"""(
        WITH RECURSIVE numbers (n) AS (
            SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {_last_id(size)}
        )
        SELECT n, CAST(mod(n - 1, {SOURCES}) + 1 AS integer) AS source,
            {f"to_timestamp({seconds})" if is_postgres else sqlite_date} AS at,
            'http://127.0.0.1:1/post/' || n AS link, title,
            body || CASE WHEN {is_rare} THEN ' {RARE_WORD}' ELSE '' END AS body
        FROM numbers CROSS JOIN texts WHERE number = CAST(mod(n, {TEXTS}) AS integer)
    ) AS new"""


def _is_read(article_id: str) -> str:
    return f"mod({article_id} / {SOURCES}, 2) = 0"


def _execute(ours: Product, statements: list[str]) -> None:
    with ours.db.backend.writing() as connection:
        cursor = connection.connection.cursor()
        for statement in statements:
            cursor.execute(statement)


def _follow(ours: Product, user_id: int, urls: list[str]) -> None:
    outlines = "".join(f'<outline xmlUrl="{url}"/>' for url in urls)
    opml.import_feeds(ours.db, user_id, f"<opml><body>{outlines}</body></opml>")


def fill_ours(ours: Product, size: int) -> None:
    """The reader is user 1, and the caught-up one user 2."""
    for user_id in (1, 2):
        _follow(ours, user_id, URLS[:FEEDS])
    for number, urls in enumerate(NEIGHBOURS):
        _follow(ours, users.create(ours.db, f"{number}@example.com", "benchmark password").id, urls)
    for feed in feeds.every(ours.db, 1)[:FOLDER_FEEDS]:
        feed_edits.change(ours.db, 1, feed.id, refile=lambda _: ["News"])
    resting = "UPDATE sources SET status = 'OK', due_at = NULL, asked_at = NULL"
    no_pruning = "UPDATE global_settings SET last_prune_at = '2999-01-01 00:00:00'"
    _execute(ours, [resting, no_pruning, *_texts()])
    _add_articles(ours, size)


def _add_articles(ours: Product, size: int) -> None:
    is_postgres = ours.database_url.startswith("postgres")
    words = "a.title || ' ' || a.content"
    index = f"SELECT id, to_tsvector('simple', {words})"
    _execute(
        ours,
        [
            "SET LOCAL session_replication_role = replica"  # skips the foreign keys' checks
            if is_postgres
            else "PRAGMA cache_size = -1000000",
            f"""INSERT INTO articles (id, source_id, identity, ordinal, traits, timeline_at,
                    published_at, created_at, guid, title, link, content, html)
                SELECT n, source, n, 0, '', at, at, at, link, title, link, body, '<p>' || body
                FROM {_articles(size, is_postgres)}""",
            f"""INSERT INTO article_search
                {index if is_postgres else f"(rowid, words) SELECT id, {words}"}
                FROM articles a""",
            f"""INSERT INTO marks
                    (article_id, user_id, feed_id, timeline_at, arrived_at, read, starred, story_id)
                SELECT a.id, user_id, f.id, timeline_at, a.created_at,
                    CASE user_id WHEN 2 THEN a.id > {_last_id(size) // 100} ELSE {_is_read("a.id")}
                    END, false, CASE WHEN mod(a.id, 100) < 3 THEN a.id / 100 + 1 END
                FROM articles a CROSS JOIN feeds f WHERE f.source_id = a.source_id
                ORDER BY a.id""",
            """UPDATE feeds SET unread_count =
                (SELECT count(*) FROM marks WHERE feed_id = feeds.id AND read = false)""",
            f"SELECT setval('articles_id_seq', {_last_id(size)})" if is_postgres else "SELECT 1",
        ],
    )
    if is_postgres:
        ours.vacuum()


def fill_miniflux(theirs: Miniflux, size: int) -> None:
    """It stores an article once for each subscriber, and is spared the caught-up user."""
    for user, urls in enumerate([URLS[:FEEDS], *NEIGHBOURS], start=1):
        theirs.follow(user, urls)
    for statement in _texts():
        theirs.db.execute(statement)
    theirs.db.execute("SET session_replication_role = replica")
    theirs.db.execute(
        f"""INSERT INTO entries (user_id, feed_id, hash, published_at, changed_at, title, url,
                author, content, status, document_vectors)
            SELECT user_id, f.id, md5(link), at, at, new.title, link, '', '<p>' || body,
                CAST(CASE WHEN {_is_read("n")} THEN 'read' ELSE 'unread' END AS entry_status),
                to_tsvector('simple', new.title)
            FROM {_articles(size, True)}
            JOIN feeds f ON feed_url = 'http://127.0.0.1:1/' || source ORDER BY n"""
    )
    theirs.db.execute("VACUUM ANALYZE")

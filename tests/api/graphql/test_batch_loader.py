import re

import pytest

from tests.support import databases
from tests.support.lasting import lasting_loom
from tests.support.origin import item, rss

FEED = "title folders unreadCount stale activity error { code } syncLogs(first: 2) { status }"
ARTICLE = "title description content html"
LISTS = {
    "articles": f"articles(first: $n) {{ totalCount nodes {{ {ARTICLE} feed {{ {FEED} }} }} }}",
    "edges": f"articles(first: $n) {{ edges {{ cursor node {{ {ARTICLE} feed {{ {FEED} }} }} }} }}",
    "feeds": f"""feeds(first: $n) {{ nodes {{ {FEED}
        articles(first: $n, filter: {{search: "text"}}) {{
        totalCount nodes {{ {ARTICLE} feed {{ {FEED} }} }} }} }} }}""",
    "users": "users(first: $n) { nodes { unreadCount tokens { name } } }",
    "sources": "sources(first: $n) { nodes { url subscriberCount } }",
}


@pytest.fixture(scope="module", params=databases.KINDS)
def admin(request, templates, tmp_path_factory):
    with lasting_loom(request.param, templates, tmp_path_factory) as (loom, origin):
        admin = loom.user("admin@example.com", is_admin=True)
        for n in range(5):
            loom.user(f"{n}@example.com")
            items = [item(f"{n}.{m}", text=f"Text {n}.{m}") for m in range(n + 1)]
            admin.add(origin.put(f"/{n}", rss(*items, title=str(n))), folders=[f"Folder {n}"])
        loom.work()
        yield admin


@pytest.mark.parametrize("name", LISTS)
def test_statements_do_not_grow_with_the_page(admin, recording_sql, name):
    def measured(size):
        with recording_sql() as statements:
            page = admin(f"query($n: Int!) {{ {LISTS[name]} }}", n=size)
        return len(page.get("nodes") or page["edges"]), len(statements)

    (one, few), (many, as_few) = measured(1), measured(15)
    assert (one, many >= 5) == (1, True)
    assert 0 < few == as_few


def test_batched_fields_reach_the_right_rows(admin):
    query = """{ feeds { nodes { title folders syncLogs { articlesAdded }
        one: articles(first: 1) { totalCount nodes { title } }
        none: articles(first: 1, filter: {read: true}) { totalCount nodes { title } }
        all: articles { nodes { title content feed { title } } } } } }"""
    feeds = admin(query)["nodes"]
    assert len(feeds) == 5
    for n, feed in enumerate(feeds):
        assert (feed["folders"], feed["syncLogs"]) == ([f"Folder {n}"], [{"articlesAdded": n + 1}])
        assert (feed["one"]["totalCount"], len(feed["one"]["nodes"])) == (n + 1, 1)
        assert feed["none"] == {"totalCount": 0, "nodes": []}
        assert sorted(feed["all"]["nodes"], key=lambda one: one["title"]) == [
            {"title": f"{n}.{m}", "content": f"Text {n}.{m}", "feed": {"title": str(n)}}
            for m in range(n + 1)
        ]


@pytest.mark.parametrize(
    ("field", "columns"), [("title", set()), ("html", {"html"}), ("content", {"content", "html"})]
)
def test_bodies_and_totals_are_read_only_when_asked_for(admin, recording_sql, field, columns):
    page = f"articles {{ nodes {{ {field} }} }}"
    with recording_sql() as statements:
        admin(f"{{ {page} feeds {{ nodes {{ {page} }} }} }}")
    sql = " ".join(statements)
    assert set(re.findall(r"\barticles\.(html|content|description)\b", sql)) == columns
    assert "count(" not in sql

"""Stars that outlive their sites."""

import re

import pytest

from models.features.pictures.tables import pictures
from models.workflows import pruning
from tests.support.origin import item, rss
from tests.support.pages import PNG, PROSE, web_page

BIG = PNG + bytes(1000)


@pytest.fixture
def article(loom, reader, origin):
    loom.configure(og_images=True)
    files = {"/a.png?x=1&y=2": PNG, "/copy.png": PNG, "/big.png": BIG, "/fake.png": b"<script>"}
    tags = "".join(
        f'<img src="{origin.put(path, body).replace("&", "&amp;")}">'
        for path, body in files.items()
    )
    page = origin.put("/tide", web_page(f"<p>{PROSE}</p>{tags}<p>Later. {PROSE}</p>"))
    reader.add(origin.put("/feed", rss(item("Tide", link=page, text="One sentence."))))
    loom.work()
    return reader.ids("Tide")


def sources(user):
    return re.findall(r'src="([^"]*)"', user.articles("keptHtml")[0]["keptHtml"])


def kept(user):
    return [path for path in sources(user) if path.startswith("/pictures/")]


def get(loom, path, user=None):
    return loom.app.test_client().get(
        path, headers={"Authorization": f"Bearer {user.token}"} if user else {}
    )


def stored(loom):
    with loom.db.read() as tx:
        return tx.count(pictures)


def test_a_star_keeps_text_and_pictures_for_those_who_may_read_it(
    loom, reader, other, origin, article
):
    reader.mark(article, starred=True)
    loom.work()
    origin.routes.clear()
    reader.remove(reader.feeds()[0]["id"])
    pruning.prune(loom.db)
    first, copy, big, fake = sources(reader)
    assert (first, fake, stored(loom)) == (copy, origin.url + "/fake.png", 2)
    assert PROSE in reader.articles("keptHtml")[0]["keptHtml"]
    reply = get(loom, big, reader)
    assert (reply.data, reply.mimetype) == (BIG, "image/png")
    assert ("sandbox" in reply.headers["Content-Security-Policy"], reply.cache_control.private) == (
        True,
        True,
    )
    assert [get(loom, big, user).status_code for user in (None, other)] == [401, 404]


def test_they_are_freed_with_the_last_star(loom, admin, reader, other, origin, article):
    other.add(origin.url + "/feed")
    reader.mark(article, starred=True)
    loom.work()
    other.mark(article, starred=True)
    loom.work()
    paths = kept(reader)
    reader.mark(article, starred=False)
    pruning.prune(loom.db)
    assert (kept(reader), kept(other), stored(loom)) == ([], paths, 2)
    admin("mutation($id: ID!) { deleteUser(id: $id) }", id=other.id)
    assert get(loom, paths[0], reader).status_code == 404
    pruning.prune(loom.db)
    assert stored(loom) == 0


@pytest.mark.parametrize("limit", ["kept_bytes_per_article", "kept_bytes_per_user"])
def test_limits(loom, reader, article, limit):
    loom.configure(**{limit: 3 * len(PNG)})
    reader.mark(article, starred=True)
    loom.work()
    assert [get(loom, path, reader).data for path in kept(reader)] == [PNG, PNG]


def test_starring_again_does_not_get_round_the_limit(loom, reader, origin):
    loom.configure(og_images=True, kept_bytes_per_user=len(BIG) + 500)
    urls = [origin.put(f"/{n}.png", BIG + bytes(n)) for n in range(3)]
    reader.add(origin.put("/feed", rss(*(item(url, text=f'<img src="{url}">') for url in urls))))
    loom.work()
    for article_id in (ids := reader.ids(*urls)):
        for starred in (True, False):
            reader.mark([article_id], starred=starred)
            loom.work()
    reader.mark(ids, starred=True)
    loom.work()
    bodies = "".join(article["keptHtml"] for article in reader.articles("keptHtml"))
    assert (bodies.count("/pictures/"), stored(loom)) == (1, 1)


@pytest.mark.parametrize("by", ["admin", "setting"])
def test_turned_off(loom, admin, reader, origin, article, by):
    admin.configure(keepStarredPages=False) if by == "admin" else loom.configure(og_images=False)
    origin.seen.clear()
    reader.mark(article, starred=True)
    loom.work()
    assert (origin.paths, reader.articles("fullText { status }")) == ([], [{"fullText": None}])


def test_without_full_text_the_feeds_own_pictures_are_kept(loom, reader, origin):
    loom.configure(og_images=True)
    url = origin.put("/a.png", PNG)
    inside = item("Inside", link="/gone", text=f'<img src="{url}">')
    attached = item("Attached", text="Look", extra=f'<enclosure url="{url}" type="image/png"/>')
    reader.add(origin.put("/feed", rss(inside, attached)))
    loom.work()
    reader.mark(reader.ids("Inside", "Attached"), starred=True)
    loom.work()
    assert ['src="/pictures/' in one["keptHtml"] for one in reader.articles("keptHtml")] == [
        True,
        True,
    ]


def test_a_star_tries_a_failed_page_again(loom, reader, origin, article):
    page = origin.routes.pop("/tide")
    reader("mutation($id: ID!) { fetchFullText(articleId: $id) { id } }", id=article[0])
    loom.work()
    origin.routes["/tide"] = page
    reader.mark(article, starred=True)
    loom.work()
    assert len(kept(reader)) == 3


def test_a_gallery_is_kept_whole_and_outlasts_an_edit(loom, reader, origin):
    loom.configure(og_images=True)
    urls = [origin.put(f"/{n}.png", PNG + bytes(n)) for n in range(3)]
    files = "".join(f'<enclosure url="{url}" type="image/png"/>' for url in urls)
    post = {"guid": "1", "link": "/gone", "extra": files}
    reader.add(origin.put("/feed", rss(item("Tide", text=f'Look <img src="{urls[0]}">', **post))))
    loom.work()
    reader.mark(ids := reader.ids("Tide"), starred=True)
    loom.work()
    origin.put("/feed", rss(item("Tide", text="Removed.", **post)))
    loom.work(hours=1)
    assert (len(set(kept(reader))), "Look" in reader.articles("keptHtml")[0]["keptHtml"]) == (
        3,
        True,
    )
    reader.mark(ids, starred=False)
    assert reader.articles("keptHtml") == [{"keptHtml": "<p>Removed.</p>"}]

import pytest

from models.database.tables import articles
from tests.support.origin import item, rss
from tests.support.pages import PNG, PROSE, web_page

SHOWN = "id title author read tags keptHtml fullText { status error } feed { kind title }"
REMOVE = "mutation($id: ID!) { removeSavedPage(articleId: $id) }"


@pytest.fixture
def url(loom, origin):
    loom.configure(og_images=True)
    picture = f'<img src="{origin.put("/a.png", PNG)}">'
    head = '<meta name="author" content="The Harbour Office">'
    return origin.put("/tide", web_page(f"<p>{PROSE}</p>{picture}<p>Later. {PROSE}</p>", head))


def test_a_saved_page_keeps_its_text_and_pictures_for_its_user_for_good(
    loom, admin, reader, other, url
):
    reader.view("barnacles", addTags=["sea"])
    saved = reader.save(f"{url}?utm_source=x#top", tags=["later"])
    loom.work()
    assert reader.save(url, tags=["twice"]) == reader.save(f"{url}/") == saved
    admin.configure(keepPerFeed=0)
    reader.mark([saved], read=True)
    loom.prune(days=4000)

    [found] = reader.articles(SHOWN, search="barnacles")
    assert (found["title"], found["tags"]) == ("Tide", ["later", "sea", "twice"])
    assert found["feed"] == {"kind": "SAVED", "title": "Saved pages"}
    reader.tag([saved], remove=found["tags"])
    loom.prune(days=1)
    [found] = reader.articles(SHOWN)
    assert f'<img src="/pictures/{saved}/' in found["keptHtml"]
    assert (other.articles(), other.feeds(), other.error(REMOVE, id=saved).code) == (
        [],
        [],
        "NOT_FOUND",
    )
    assert other.save(url) != saved


def test_the_feed_is_never_fetched_and_never_unwell(loom, reader, origin, url):
    reader.save(url)
    [feed] = reader.feeds()
    assert (reader.refresh(), reader.reset(feed["id"])["status"]) == (0, "OK")
    loom.work(days=9)
    [feed] = reader.feeds()
    assert (feed["status"], feed["stale"], feed["nextFetchAt"]) == ("OK", False, None)
    assert (origin.paths, feed["isPrivate"]) == (["/tide", "/a.png"], True)
    assert "outline" not in reader("{ opml }")
    with pytest.raises(Exception, match="cannot be set"):
        reader.update(feed["id"], url=url)


def test_a_page_that_failed_stays_and_is_tried_again(loom, reader, origin):
    saved = reader.save(origin.url + "/late")
    loom.work()
    [found] = reader.articles(SHOWN)
    assert (found["title"], found["fullText"]["error"]) == (
        origin.url + "/late",
        "The page is gone (HTTP 404).",
    )
    reader.update(reader.feeds()[0]["id"], paused=True, fullText=False)
    assert reader.save(origin.put("/late", web_page(f"<p>{PROSE}</p>"))) == saved
    reader.save(origin.put("/next", web_page(f"<p>{PROSE}</p>")))
    loom.work()
    assert [(a["title"], a["fullText"]["status"]) for a in reader.articles(SHOWN)] == [
        ("Tide", "READY")
    ] * 2


def test_a_page_that_was_read_in_a_feed_is_saved_unread(loom, reader, origin, url):
    reader.fold_copies()
    reader.add(origin.put("/feed", rss(item("In the feed", link=url))))
    loom.work()
    [in_feed] = reader.ids("In the feed")
    reader.mark([in_feed], read=True)
    reader.save(url)
    loom.work()
    assert reader.titles(read=False) == ["Tide"]
    assert reader.error(REMOVE, id=in_feed).code == "NOT_FOUND"


@pytest.mark.parametrize("way", ["the page", "the feed", "the feed, and later its star"])
def test_a_page_can_be_saved_again_after_removing(loom, reader, url, way):
    saved = reader.save(url)
    loom.work()
    if way == "the page":
        assert reader(REMOVE, id=saved)
        with loom.db.read() as tx:
            assert tx.count(articles) == 0
    else:
        reader.mark([saved], starred="star" in way)
        reader.remove(reader.feeds()[0]["id"])
        reader.mark([saved], starred=False)
    assert reader.articles() == []
    reader.save(url)
    loom.work()
    assert (reader.titles(), reader.feeds()[0]["unreadCount"]) == (["Tide"], 1)


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("typed", ["javascript:alert(1)", "", "feedloom:saved"])
def test_only_web_addresses_are_saved(reader, typed):
    error = reader.error("mutation($url: String!) { savePage(url: $url) { id } }", url=typed)
    assert (error.code, error.field, reader.feeds()) == ("BAD_INPUT", "url", [])

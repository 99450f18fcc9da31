"""The sanitiser changes after articles were stored. No item has a guid or a link."""

import pytest

from tests.fetcher.jobs.importing.test_archive import call, imported
from tests.support.origin import item, rss
from tests.support.sanitiser import change_sanitiser

WHOLE = "id title html read"
ITEMS = (
    item(text='<p>Run <code class="sh">ls</code></p>'),
    item(text='<code class="art"><img src="https://harbour.test/a.png"></code>'),
    item(text="<p>She said <q>ebb</q></p>"),
    item("The <q>Flood</q> tide", guid=None, text="<p>High water</p>"),
)


@pytest.fixture
def feed_id(loom, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss(*ITEMS)))
    loom.work()
    assert len(reader.articles()) == len(ITEMS)
    return feed_id


@pytest.mark.parametrize("way", ["redirect", "new address", "relisted"])
@pytest.mark.parametrize("is_pruned", [False, True])
def test_nothing_comes_again_or_is_edited(
    loom, admin, reader, origin, feed_id, monkeypatch, way, is_pruned
):
    if is_pruned:
        admin.configure(keepPerFeed=0)
        reader.mark([article["id"] for article in reader.articles()], read=True)
        assert loom.prune(days=400) == len(ITEMS)
    before = reader.articles(WHOLE)
    change_sanitiser(monkeypatch)
    document = rss(item("New", text="<p>Fresh</p>"), *ITEMS)
    if way == "redirect":
        origin.redirect("/feed", 301, origin.put("/moved", document))
    elif way == "new address":
        reader.update(feed_id, url=origin.put("/moved", document))
    else:
        origin.put("/feed", rss())
        loom.work(days=1)
        origin.put("/feed", document)
    loom.work(days=1)
    new, *rest = reader.articles(WHOLE)
    assert (new["html"], rest) == ('<p dir="auto">Fresh</p>', before)


def test_archive_meets_the_same_articles_in_the_feed(
    loom, reader, other, origin, feed_id, monkeypatch
):
    archive = call(loom, reader, "GET", "/archive").data
    reader.remove(feed_id)
    loom.prune(days=400)
    change_sanitiser(monkeypatch)
    imported(loom, other, archive)
    loom.work(days=1)
    assert origin.paths.count("/feed") > 1
    assert len(other.articles()) == len(ITEMS)


@pytest.mark.parametrize(
    ("text", "is_edit"),
    [
        ("<p>Low water</p><script>1</script>", True),
        ("<p><b>High</b> water</p><script>1</script>", True),
        ("<p>High water</p><script>2</script>", False),
        ("<p>High water</p><p hidden>Secret</p>", False),
    ],
)
def test_only_a_change_that_shows_is_an_edit(loom, reader, origin, text, is_edit):
    reader.add(origin.put("/feed", rss(item("Tide", text="<p>High water</p><script>1</script>"))))
    loom.work()
    cursor = reader("{ changes { cursor } }")["cursor"]
    origin.put("/feed", rss(item("Tide", text=text)))
    loom.work(days=1)
    changes = reader("query($c: String) { changes(after: $c) { articles { id } } }", c=cursor)
    assert (len(changes["articles"]), len(reader.articles())) == (is_edit, 1)

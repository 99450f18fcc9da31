"""No file costs more than its size warrants, and no import keeps another waiting."""

import base64
import gzip
import io
import json
import threading

import pytest

from fetcher.jobs.importing import files, turns
from fetcher.jobs.importing.apis import remote
from fetcher.jobs.importing.formats import archive_lines, json_limits
from models.base.errors import BadInput, UserError
from models.base.text import opml
from models.workflows.archive import records, uploads, writer
from models.workflows.following import lists
from tests.support.other_readers import item_list, reader_item, zipped
from tests.support.pages import PNG

STAR = {"type": "article", "title": "Tides", "starred": True}
sqlite_only = pytest.mark.parametrize("kind", ["sqlite"])


def archive(*lines):
    whole = [{"type": "feedloom-archive", "format": 1}, *lines, {"type": "end"}]
    return "\n".join(line and json.dumps(line) for line in whole).encode()


def read(content):
    return list(files.records_in(io.BytesIO(content)))


@pytest.mark.parametrize(
    ("document", "values"),
    [(b'{"a": [1, {}]}', 4), (rb'["a,[{", "\",,", "\\", 1]', 4), (b'["never closed,,,', 1)],
)
def test_values_are_counted_outside_strings(document, values):
    assert json_limits.has_more_values(document, values - 1)
    assert not json_limits.has_more_values(document, values)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"tags": [0] * 30_000}, "more than 25,000 values"),
        ({"unknown": [[]] * 30_000}, "more than 25,000 values"),
        ({"enclosures": [{}] * 1000}, "article.enclosures is not valid"),
        ({"html": "Long text " * 20_000}, "besides its pictures"),
    ],
)
def test_wasteful_line_is_left_behind_and_the_rest_is_read(monkeypatch, fields, words):
    monkeypatch.setattr(archive_lines, "MAX_TEXT", 150_000)
    _, left, article = read(archive(STAR | fields, STAR))
    assert (words in left.reason, left.name, article.title) == (True, "line 2", "Tides")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (item_list({"categories": [0] * 30_000}), "more than 25,000 values"),
        (b'{"items": [' + b"[" * 101, "nests more than 100 deep"),
        (b'{"other": ' + b'{"a":' * 101, "nests more than 100 deep"),
        (b'{"items": [%s]}' % (b"9" * 5000), "number that is too large"),
        (b'{"items": [1e999999999999999999999]}', "number that is too large"),
        (b"<opml>" + b"<a/>" * opml.MAX_NODES + b"</opml>", "over 500,000 tags"),
        (gzip.compress(archive(*[""] * 30_000)), "limit for its size"),
        (gzip.compress(archive(*[{"type": "preferences"}] * 30_000)), "limit for its size"),
        (gzip.compress(item_list(*[0] * 30_000)), "limit for its size"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wasteful_file_is_refused_with_its_cause(content, words):
    with pytest.raises(BadInput, match=words):
        read(content)


def test_long_index_of_a_zip_is_refused_unread(monkeypatch):
    packed = zipped({f"{n}.json": item_list(reader_item("x" * 5000, 7)) for n in range(50)})
    monkeypatch.setattr(files, "MAX_ZIP_INDEX", 3000)
    assert len(read(packed)) == 50
    monkeypatch.setattr(files, "MAX_ZIP_INDEX", 2000)
    with pytest.raises(BadInput, match="list of files"):
        read(packed)


def test_only_the_lists_own_items_are_articles():
    inner = reader_item("Tides", 7, items=[reader_item("Inner", 7)])
    found = read(item_list(inner, about={"items": [reader_item("Heading", 7)]}, other=[{}]))
    assert [article.title for article in found] == ["Tides"]


@sqlite_only
def test_surplus_of_one_kind_of_setting_costs_no_other_kind(bring, reader, monkeypatch):
    monkeypatch.setattr(writer, "MOST_OF_A_KIND", 3)
    view = {"type": "view", "name": "Sea", "query": "sea"}
    report = bring(reader, archive(*[view] * 4, {"type": "preferences", "fold_copies": True}))
    assert [left.examples for left in report.left_behind.values()] == [["Sea: sea"]]
    assert reader("{ me { foldCopies } }") == {"foldCopies": True}


def test_long_fields_are_cut_as_they_are_read():
    long = "x" * 100_000
    headers = {f"{n}{long}": long for n in range(50)}
    row = {"type": "feed", "url": long, "title": long, "folders": [long], "headers": headers}
    _, feed, article = read(archive(row, STAR | {"author": long, "tags": ["a"] * 1000}))
    assert lists.size_of(feed) < 700_000
    assert (len(feed.title), len(article.author), len(article.tags)) == (255, 20_000, 200)


@sqlite_only
def test_feed_rows_are_followed_before_they_pile_up(loom, reader, monkeypatch):
    monkeypatch.setattr(writer, "FEED_BYTES_AT_ONCE", 1000)
    followed = []

    def rows():
        for n in range(6):
            yield records.Feed(url=f"http://sea.example/{n}", title="x" * 100_000, paused=True)
            followed.append(len(reader.feeds()))

    writer.Writer(loom.db, reader.id, False, lambda _: None).write(rows())
    assert followed == [0, 0, 3, 3, 3, 6]


@sqlite_only
def test_views_that_wait_for_the_articles_do_not_pile_up(bring, reader, monkeypatch):
    monkeypatch.setattr(writer, "MOST_WAITING_BYTES", 30_000)
    view = {"type": "view", "query": "sea", "add_tags": ["later" + " " * 19_000]}
    report = bring(reader, archive(view | {"name": "First"}, view | {"name": "Second"}))
    assert reader("{ views { name } }") == [{"name": "First"}]
    assert [left.examples for left in report.left_behind.values()] == [["Second: sea"]]


@sqlite_only
def test_largest_lines_that_an_export_writes_are_imported(bring, loom, reader):
    size = loom.db.settings.kept_bytes_per_article // 100
    contents = (PNG + bytes([n]) * (size - len(PNG)) for n in range(100))
    pictures = [
        {"url_key": f"{n:032x}", "content": base64.urlsafe_b64encode(content).decode()}
        for n, content in enumerate(contents)
    ]
    html = "🌊, [a], {b}, " * 30_000
    star = STAR | {"html": html, "full_text": {"html": html}, "pictures": pictures}
    addresses = [f"http://sea.example/{n}" for n in range(10_000)]
    hook = {"type": "webhook", "url": addresses[0], "secret": "whsec_AAAA", "feeds": addresses}
    report = bring(reader, gzip.compress(archive(star, hook)))
    assert (report.articles_added, len(report.notes), report.left_behind) == (1, 1, {})


@sqlite_only
def test_servers_reply_of_too_many_values_is_refused(bring, reader, miniflux, monkeypatch):
    monkeypatch.setattr(remote, "MAX_VALUES", 100)
    miniflux.feeds += [[]] * 100
    with pytest.raises(UserError, match="more than 100 values"):
        bring(reader, miniflux.url)


def test_short_import_ends_while_long_ones_are_under_way(loom, monkeypatch):
    """The long files go on for as long as the short one has not ended."""
    monkeypatch.setattr(turns, "TURN_SECONDS", 0)
    people = [loom.user(f"{n}@example.com") for n in range(4)]
    short_has_ended, records_in, finish = threading.Event(), files.records_in, uploads.finish
    reading, most_at_once, ended = set(), set(), []

    def long_unless_short(file, pause):
        for _ in range(2000 if file.tell() > 100 else 0):
            reading.add(file)
            has_ended = short_has_ended.wait(0.001)
            most_at_once.add(len(reading))
            reading.remove(file)
            if has_ended:
                break
            pause()
        return records_in(file, pause)

    def note_end(db, upload_id, report, error):
        ended.append((report.articles_added, error))
        finish(db, upload_id, report, error)
        short_has_ended.set()

    monkeypatch.setattr(files, "records_in", long_unless_short)
    monkeypatch.setattr(uploads, "finish", note_end)
    for user, content in zip(people, [archive(STAR)] * 3 + [archive()], strict=True):
        uploads.add(loom.db, user.id, io.BytesIO(content), False)
    loom.work()
    assert ended == [(0, None), *[(1, None)] * 3]
    assert most_at_once == {1}


def test_a_damaged_note_costs_no_other_and_keeps_no_article(bring, reader):
    orphan = {"type": "article", "html": "Text", "feed_title": "Gone"}
    notes = [{"text": "Good"}, {"text": "Zoneless", "created_at": "2020-01-01T00:00:00"}]
    lines = (orphan | {"title": "Kept", "notes": notes}, orphan | {"title": "No", "notes": [{}]})
    report = bring(reader, archive(*lines))
    assert reader.articles("title notes { text }") == [
        {"title": "Kept", "notes": [{"text": "Good"}]}
    ]
    assert sorted(left.examples for left in report.left_behind.values()) == [["Kept"], ["No"]]


def test_mixed_feeds_are_sorted_into_few_short_transactions(bring, reader, monkeypatch):
    for name, number in {"FEEDS_AT_ONCE": 2, "AT_ONCE": 4, "MOST_MIXED": 9}.items():
        monkeypatch.setattr(writer, name, number)
    parts, store = [], writer.History.store

    def noting(history, tx, entries):
        parts.append("".join(entry.origin.title for entry in entries))
        return store(history, tx, entries)

    monkeypatch.setattr(writer.History, "store", noting)
    lines = [STAR | {"title": f"Tide {n}", "feed_title": "abc"[n % 3]} for n in range(12)]
    assert bring(reader, archive(*lines)).articles_added == 12
    assert parts == ["aaab", "bbcc", "c", "ab", "c"]
    assert sorted(reader.titles(starred=True)) == sorted(line["title"] for line in lines)
    assert bring(reader, archive(*lines)).articles_existing == 12

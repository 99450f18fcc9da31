import gzip
import re

from playwright.sync_api import expect

from tests.browser.visit import opml
from tests.support.origin import rss
from tests.support.other_readers import item_list, reader_item, zipped


def upload(user, content):
    file = {"name": "feeds.opml", "mimeType": "text/xml", "buffer": content}
    user.field("File").set_input_files(file)
    user.press("Import")


def test_opml_and_a_zip_are_imported_and_exported(visit, loom, reader, origin):
    good = origin.put("/cafe", rss("Tides"))
    document = '<?xml version="1.0" encoding="ISO-8859-1"?>' + opml(
        f'<outline text="Café" xmlUrl="{good}"/><outline xmlUrl="{good}/gone"/>',
        *(f'<outline xmlUrl="ftp://example.com/{n}"/>' for n in range(120)),
    )
    user = visit(reader)
    user.press("Import")
    upload(user, b"no list of feeds")
    user.sees_error("File", "is not OPML", kept=re.compile("feeds.opml"))

    upload(user, document.encode("latin-1"))
    user.sees("2 feeds added, 120 rejected.")
    user.sees("ftp://example.com/119")
    user.sees("Fetched 0 of 2.")
    loom.work()
    user.sees("Of 2 new feeds, 1 failed.")
    user.press("Done")
    expect(user.titles).to_have_text(["Tides"])

    user.follow("Manage feeds")
    user.press("Export")
    with user.page.expect_download() as download:
        user.press("Download OPML")
    exported = download.value.path().read_text("utf-8")
    assert f'title="Café" xmlUrl="{good}"' in exported
    assert '"127.0.0.1"' not in exported
    user.press("Done")

    stars = item_list(reader_item("Wreck", "http://dead.example/", "starred"))
    user.press("Import")
    upload(user, zipped({"starred.json": stars, "notes.txt": "Mine"}))
    user.sees("Importing. You need not wait.")
    loom.work()
    user.sees("0 feeds added. 1 article added.")
    expect(user.dialog.get_by_role("list", name="Left behind")).to_contain_text("notes.txt")
    user.press("Done")

    user.press("Export")
    with user.page.expect_download() as download:
        user.follow("Download archive")
    assert download.value.suggested_filename.endswith(".jsonl.gz")
    assert b'"title":"Wreck"' in gzip.decompress(download.value.path().read_bytes())


def test_opml_holds_secrets_only_when_asked(visit, reader, origin):
    reader.add(origin.put("/feed", rss()).replace("//", "//me:hush@"))
    user = visit(reader, "/#/feeds")
    user.press("Export")
    for has_secrets in (False, True):
        user.field("With passwords and tokens").set_checked(has_secrets)
        with user.page.expect_download() as download:
            user.press("Download OPML")
        exported = download.value.path().read_text("utf-8")
        assert ("/feed" in exported, "hush" in exported) == (True, has_secrets)


def test_report_gives_each_rule_that_was_left_behind_as_text(visit, loom, reader, origin):
    rules = {"Quay": "(golf;  &lt;b&gt;x", "Sky": "(cricket"}
    rows = [
        f'<outline text="{name}" xmlUrl="{origin.url}/{name}" miniflux:blocklistRules="{rule}"/>'
        for name, rule in rules.items()
    ]
    document = opml(*rows).replace("<opml", '<opml xmlns:miniflux="https://miniflux.app/opml"')
    user = visit(reader)
    user.press("Import")
    upload(user, document.encode())
    user.sees("Importing. You need not wait.")
    loom.work()

    examples = user.dialog.get_by_role("list", name="Left behind").locator(".example")
    expect(examples).to_have_count(2)
    assert sorted(examples.all_inner_texts()) == ["Quay: (golf;  <b>x", "Sky: (cricket"]

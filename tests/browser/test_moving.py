import gzip

from playwright.sync_api import expect

from tests.support.other_readers import item_list, reader_item, zipped


def test_file_is_imported_and_the_archive_downloaded(visit, loom, reader):
    stars = item_list(reader_item("Tides", "http://dead.example/", "starred"))
    content = zipped({"starred.json": stars, "notes.txt": "Mine"})
    user = visit(reader, "/#/feeds")
    user.page.get_by_role("button", name="Import").first.click()
    user.field("File").set_input_files({"name": "a.bin", "mimeType": "x/y", "buffer": content})
    user.press("Import")
    user.sees("Importing. You need not wait.")
    loom.work()
    user.sees("0 feeds added. 1 article added.")
    expect(user.dialog.get_by_role("list", name="Left behind")).to_contain_text("notes.txt")
    user.press("Done")

    user.press("Export")
    with user.page.expect_download() as download:
        user.follow("Download archive")
    assert download.value.suggested_filename.endswith(".jsonl.gz")
    assert b'"title":"Tides"' in gzip.decompress(download.value.path().read_bytes())

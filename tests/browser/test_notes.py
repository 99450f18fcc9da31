from pathlib import Path

import pytest
from lxml import html
from markdown_it import MarkdownIt
from playwright.sync_api import expect

from api.credentials import COOKIE
from models.features.notes import notes
from tests.browser.visit import PHONE, Visit, shows
from tests.support.origin import item, rss

BODY = """<p>The tide turns <em>at noon</em> today.</p>
    <ul><li>Boats   wait.</li><li>Tideline gulls follow the tide.</li></ul>"""
# From the start of one text to the end of another.
SELECT = """(prose, [first, last]) => {
    const walker = document.createTreeWalker(prose, NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    const [from, to] = [first, last].map((text) => nodes.find(({ data }) => data.includes(text)));
    getSelection().setBaseAndExtent(
        from, from.data.indexOf(first), to, to.data.indexOf(last) + last.length);
}"""


@pytest.fixture
def article_id(loom, reader, origin):
    reader.add(origin.put("/feed", rss(item("Tides", link=f"{origin.url}/tides", text=BODY))))
    loom.work()
    return reader.ids("Tides")[0]


@pytest.fixture
def user(visit, reader, article_id):
    opened = visit(reader, f"/#/read?show=all&article={article_id}")
    opened.sees("Boats wait.")
    return opened


def select(user, first, last):
    expect(user.article.locator(".prose")).to_be_visible()
    user.article.locator(".prose").evaluate(SELECT, [first, last])


def marks(user):
    return user.article.locator("mark")


def stored(reader):
    found = reader("{ notes { nodes { quote text } } }")["nodes"]
    return [(note["quote"], note["text"]) for note in found]


def test_a_passage_across_elements_is_marked_and_shown_again(user, reader):
    select(user, "turns", "Boats")
    user.press("Mark")

    expect(marks(user)).to_have_text(["turns", "at noon", "today.", "Boats"])
    expect(user.page.get_by_role("group", name="Selected passage")).to_be_hidden()
    assert stored(reader) == [("turns at noon today.\nBoats", "")]
    user.page.reload()
    expect(marks(user)).to_have_text(["turns", "at noon", "today.", "Boats"])
    expect(user.row("Tides")).to_contain_text("Has notes.")


def test_the_mouse_and_the_keys_mark_only_the_articles_text(user, reader):
    user.article.get_by_role("heading", name="Tides").dblclick(position={"x": 9, "y": 9})
    user.keys("h")
    user.sees("Select a passage of the article first.")

    user.article.locator("em").dblclick(position={"x": 40, "y": 9})
    user.keys("h")
    expect(marks(user)).to_have_text(["noon"])
    select(user, "at ", "today")
    user.keys("c")
    user.page.keyboard.type("When?")
    user.keys("Control+Enter")

    expect(marks(user)).to_have_text(["at noon", "today"])
    assert stored(reader) == [("at noon today", "When?"), ("noon", "")]


def test_a_finger_marks_a_passage(browser, site, reader, article_id):
    with browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True) as context:
        context.add_cookies([{"name": COOKIE, "value": reader.token, "url": site}])
        user = Visit(context.new_page())
        user.page.goto(f"{site}/#/read?article={article_id}")
        select(user, "gulls", "follow")
        user.page.get_by_role("button", name="Mark", exact=True).tap()

        expect(marks(user)).to_have_text(["gulls follow"])


def test_notes_from_elsewhere_show_even_if_their_passage_is_gone(user, reader, article_id):
    reader.note(article_id, quote="ide")  # only inside words
    reader.note(article_id, quote="The ebb", text="<b>Was here</b>")

    expect(marks(user)).to_have_text(["ide", "ide", "ide"])
    gone = user.article.get_by_role("listitem").filter(has_text="no longer in the text")
    expect(gone).to_contain_text("The ebb<b>Was here</b>")


def test_a_note_is_written_edited_and_removed_and_no_failure_loses_it(user, reader):
    mend = user.fail_requests("addNote")
    user.press("Write a note")
    user.submit("Save", {"Note": "Bring\nboots"})
    user.sees("The server cannot be reached")
    user.keys("Escape")
    mend()
    user.press("Write a note")
    expect(user.field("Note")).to_have_value("Bring\nboots")
    user.press("Save")

    user.press("Edit note")
    [note] = reader("{ notes { nodes { id } } }")["nodes"]
    reader('mutation($id: ID!) { updateNote(id: $id, text: "Hats") { id } }', id=note["id"])
    user.submit("Save", {"Note": "Waders"})
    user.sees_error("Note", "changed to “Hats” elsewhere", "Waders")
    user.press("Save")
    expect(user.article.locator(".remark")).to_have_text("Waders")
    assert stored(reader) == [(None, "Waders")]

    user.press("Remove note")
    user.press("Remove")
    expect(user.article.locator(".note")).to_have_count(0)
    assert stored(reader) == []


def test_the_export_has_every_page_of_notes_and_no_markup(visit, loom, reader, origin, article_id):
    title = "*A* [b](c) #"
    reader.add(origin.put("/more", rss(item(title, link=f"{origin.url}/a_(b"))))
    loom.work()
    lines = ["# One", "===", "1. <img src=x> &amp;", "- ![a](b) `c` \\", "    **d** | ~~e~~", "> f"]
    reader.note(reader.ids(title)[0], quote="\n".join(lines), text="\n\n".join(lines))
    for number in range(100):
        notes.add(loom.db, int(reader.id), int(article_id), None, f"Remark {number}")
    user = visit(reader, "/#/notes")
    expect(user.page.locator(".note")).to_have_count(100)

    with user.page.expect_download() as download:
        user.press("Export as Markdown")
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    page = html.fromstring(markdown.render(Path(download.value.path()).read_text()))

    assert {node.tag for node in page.iterdescendants()} == {
        *("h1", "h2", "a", "p", "hr", "blockquote", "br")
    }
    assert page.xpath("h2/a/text()") == ["Tides", title]
    assert page.xpath("h2/a/@href")[1] == f"{origin.url}/a_(b"
    assert page.text_content().count("Remark") == 100
    shown = page.text_content().replace("\xa0", " ").splitlines()
    assert [line for line in shown if line][-12:] == lines * 2
    user.press("Show more")
    expect(user.page.locator("main h2")).to_have_text(["Tides", title])
    user.follow(title)
    expect(user.article.locator(".remark")).to_contain_text("<img src=x>")


def test_recently_read_lists_the_latest_first(visit, loom, reader, publish):
    publish(3)
    reader.mark(reader.ids("Note 0"), read=True)
    loom.clock.advance(minutes=1)
    user = visit(reader)
    user.row("Note 2").click()
    shows(user, 2)

    user.follow("Recently read")

    expect(user.page.locator(".entry-title")).to_have_text(["Note 2", "Note 0"])
    user.follow("Note 0")
    shows(user, 0)

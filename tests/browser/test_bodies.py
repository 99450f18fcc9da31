from playwright.sync_api import expect

from tests.support.origin import item, rss

GIF = "data:image/gif;base64,R0lGODlhAgABAIAAAAAAAP///ywAAAAAAgABAAACAgQKADs="
ARABIC = "iPhone الجديد يصل إلى الأسواق هذا الأسبوع"
BODY = f"""<p>Rye<sup id="ref"><a href="#app">1</a></sup> <a href="magnet:?xt=1">Seed</a></p>
    <img alt="Chart" src="{GIF}"><p hidden>Secret</p>
    <svg aria-label="Plan" viewBox="0 0 40 20" onload="alert(1)"><rect width="9" height="9"/>
    <image href="/planted"/></svg>{"<p>More.</p>" * 60}
    <p id="app">The note. <a href="#ref">Back</a></p>
    <ul><li><p>مرحبا <code>f(x);</code></p></li></ul>
    <p>{ARABIC}</p><div>{ARABIC}<p>مرحبا means hello</p></div>
    <table><tr><td>{ARABIC}</td><th>Price in dinars and in dollars</th></tr></table>
    <blockquote dir="ltr">{ARABIC}</blockquote><hgroup><p>Grouped</p></hgroup>
    <fieldset><legend>Legend</legend>Boxed</fieldset>
    <math display="block">{"<mi>x</mi><mo>+</mo>" * 80}<mn>1</mn></math>
    <p>Inline <math>{"<mi>y</mi><mo>+</mo>" * 80}<mn>1</mn></math></p>"""


def test_pictures_show_and_footnotes_scroll_without_navigating(visit, loom, reader, origin):
    reader.add(origin.put("/feed", rss(item("Rye", link=f"{origin.url}/rye", text=BODY))))
    loom.work()
    user = visit(reader)
    user.sees("Rye")
    user.keys("j")

    for name, width in [("Chart", 2), ("Plan", 40)]:
        expect(user.article.get_by_alt_text(name)).to_have_js_property("naturalWidth", width)
    expect(user.article.get_by_text("Seed")).to_have_attribute("href", "magnet:?xt=1")
    expect(user.article).not_to_contain_text("Secret")
    for kept in ("Grouped", "Legend", "Boxed"):
        expect(user.article).to_contain_text(kept)
    for direction, parts in {
        "ltr": ["p:has(sup)", "code", "div > p:text('hello')", "th", "blockquote"],
        "rtl": ["li p", "p:text('iPhone')", "div:text('iPhone')", "td"],
    }.items():
        for part in parts:
            expect(user.article.locator(part)).to_have_css("direction", direction)
    for formula in (".formula", "p:has(math)"):
        scroll = "box => { box.scrollLeft = 1e5; return box.scrollLeft }"
        assert user.article.locator(formula).evaluate(scroll) > 0
    address, note = user.page.url, user.article.get_by_text("The note.")
    mark = user.article.get_by_role("link", name="1", exact=True)
    expect(note).not_to_be_in_viewport()

    mark.click()
    expect(note).to_be_in_viewport()
    expect(note).to_be_focused()
    note.get_by_role("link").click()
    expect(mark).to_be_in_viewport()
    assert (user.page.url, len(user.page.context.pages)) == (address, 1)
    expect(user.page.locator(".prose #app")).to_have_count(0)

from html import escape

from playwright.sync_api import expect

from tests.support.origin import item, rss

TEXT = '"><img src=/planted onerror=alert(1)><script>alert(2)</script>'
BODY = """<p id="app" class="planted" style="position:fixed" onclick="alert(1)">Plain words</p>
    <script>alert(2)</script><img src="{origin}/missing" onerror="alert(3)">
    <a href="javascript:alert(4)">A link</a><iframe srcdoc="<script>alert(5)</script>"></iframe>
    <svg onload="alert(6)"></svg><form action="/graphql"><input name="query" autofocus></form>
    <style>body {{ display: none }}</style><math><mi href="javascript:alert(7)">x</mi></math>
    <meta http-equiv="refresh" content="0;url=/planted"><main><h1>A heading</h1></main>"""
ACTIVE = """.planted, [src="/planted"], [href^="javascript"], [onerror], [onclick], [onload],
    body script, body style, body meta, iframe, .prose :is(form, svg, main, h1, [id], [style])"""


def watch_for_alerts(user):
    def note(dialog):
        user.faults.append(f"alert({dialog.message})")
        dialog.dismiss()

    user.page.on("dialog", note)


def test_hostile_text_stays_text_on_every_screen(visit, loom, admin, origin, model):
    body = BODY.format(origin=origin.url)
    # Escaped once more, as a feed's titles are HTML whose tags the parser drops.
    article = item(escape(TEXT), link="javascript:alert(8)", text=body)
    # With a slash at its end, the folder's name is not split at the others.
    admin.add(origin.put("/feed", rss(article)), title=TEXT, folders=[f"{TEXT}/"])
    admin("mutation($t: String!) { createToken(name: $t) { secret } }", t=TEXT)
    block = 'mutation($t: String) { blockDomain(domain: "a.example", reason: $t) { domain } }'
    admin(block, t=TEXT)
    model(TEXT)
    loom.work()
    admin("mutation { generateSummary { id } }")
    loom.work()
    admin.tag([one["id"] for one in admin.articles()], add=[TEXT])
    view_id = admin.view("plain", name=TEXT, addTags=[TEXT])
    user = visit(admin)
    watch_for_alerts(user)

    expect(user.titles).to_have_text([TEXT])
    user.press(f"Feeds in {TEXT}/")
    expect(user.sidebar.get_by_text(TEXT)).to_have_count(4)
    user.keys("j")
    expect(user.page.locator(".tag")).to_have_text([TEXT, TEXT])
    expect(user.article.get_by_role("heading", level=2)).to_have_text(TEXT)
    user.article.get_by_text("Plain words").click()
    user.article.get_by_text("A link").click()
    expect(user.page.locator(ACTIVE)).to_have_count(0)

    for fragment, place in [
        ("#/feeds", ".feed"),
        ("#/today", ".prose"),
        ("#/account?tab=tokens", ".entries"),
        ("#/account?tab=webhooks", ".choices"),
        ("#/admin?tab=domains", ".entries"),
        (f"#/read?view={view_id}&show=all", "h1"),
        (f"#/read?folder={TEXT}/&q={TEXT}", "h1"),
    ]:
        user.go(fragment)
        expect(user.page.locator(f"main {place}")).to_contain_text(TEXT)
        expect(user.page.locator(ACTIVE)).to_have_count(0)
    user.go(f"#/read?view={view_id}")
    user.press("Edit this view")
    expect(user.dialog.get_by_role("listitem")).to_have_text(f"{TEXT} · {TEXT}")
    expect(user.page.locator(ACTIVE)).to_have_count(0)


def test_body_that_escaped_the_servers_sanitiser_is_inert_too(visit, loom, reader, origin):
    def unsanitised(route):
        reply = route.fetch().json()
        for node in reply["data"]["articles"]["nodes"]:
            node["keptHtml"] = BODY.format(origin=origin.url)
        route.fulfill(json=reply)

    reader.add(origin.put("/feed", rss("Tides")))
    loom.work()
    user = visit(reader)
    watch_for_alerts(user)
    user.sees("Tides")
    user.page.route(
        "**/graphql",
        lambda route: (
            unsanitised(route) if "keptHtml" in route.request.post_data else route.fallback()
        ),
    )

    user.keys("j")

    user.article.get_by_text("Plain words").click()
    user.article.get_by_text("A link").click()
    expect(user.article.get_by_role("heading", level=3)).to_have_text("A heading")
    expect(user.page.locator(ACTIVE)).to_have_count(0)
    # Chromium reports inline code when it parses it, even into a document that is never shown.
    user.faults[:] = [fault for fault in user.faults if "Content Security Policy" not in fault]

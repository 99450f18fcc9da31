"""Following, reading and removing a newsletter."""

from playwright.sync_api import expect
from pydantic import SecretStr

from tests.support.mail import letter
from tests.support.pages import PNG, PROSE

COLUMN = f'<td width="300" style="width:300px"><h2>Harbour</h2>{PROSE[:140]}</td>'
ISSUE = f"""<table width="600" align="center"><tr><td><table role="presentation" width="600">
    <tr><td colspan="2"><img src="cid:top" width="600" height="60" alt="Masthead"></td></tr>
    <tr><td height="20">&nbsp;</td></tr><tr>{COLUMN}{COLUMN}</tr>
    <tr><td>•</td><td>High water at noon</td></tr>
    <tr><td><table><tr><th>Day<th>Height<tr><td>Monday<td>4.1 m</table></td></tr>
    <tr><td><a href="https://example.org/confirm?t=1&amp;u=2">Confirm</a></td></tr>
    </table></td></tr></table><img src="https://example.org/t.gif" style="width:1px;height:1px">"""


def test_a_newsletter_is_followed_read_and_removed(visit, loom, reader, request):
    user = visit(reader, "/#/feeds")
    user.press("Add newsletter")
    user.sees("FEEDLOOM_MAIL_URL")
    user.press("Done")
    mailbox = request.getfixturevalue("imap_account")
    given = mailbox.settings | {"mail_url": SecretStr(mailbox.url)}
    loom.db.settings = loom.db.settings.model_copy(update=given)  # the site keeps running
    user.press("Add newsletter")
    user.submit("Make an address", {"Name": "Tide"})
    to = user.field("E-mail address").input_value()
    user.press("Done")
    leave = "https://example.org/leave"
    mailbox.put(letter(to, html=ISSUE, pictures={"top": PNG}, List_Unsubscribe=f"<{leave}>"))
    loom.work()

    user.page.set_viewport_size({"width": 360, "height": 1100})
    user.go(f"/read?feed={reader.feeds()[0]['id']}")
    user.follow("Issue 1")
    link = user.article.get_by_role("link", name="Confirm")
    expect(link).to_have_attribute("href", "https://example.org/confirm?t=1&u=2")
    expect(user.page.get_by_role("link", name="Unsubscribe")).to_have_attribute("href", leave)
    user.until(lambda: user.page.get_by_alt_text("Masthead").evaluate("it => it.naturalWidth"))
    edges = "all => all.map(it => it.getBoundingClientRect().right)"
    assert max(user.article.locator(".prose *").evaluate_all(edges)) <= 360

    user.go("/feeds")
    user.press("Address of Tide")
    expect(user.field("E-mail address")).to_have_value(to)
    user.press("Done")
    user.press("Delete Tide")
    user.press("Delete")
    user.until(lambda: reader.feeds() == [])

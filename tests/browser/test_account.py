import re

from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.browser.visit import twice
from tests.support.loom import PASSWORD
from tests.support.origin import rss

LOGIN = 'mutation($p: String!) { login(email: "new@example.com", password: $p) { token } }'


def take_secret(user):
    secret = user.field("Secret").input_value()
    user.press("Done")
    return secret


def test_account_from_registration_to_deletion(visit, loom, admin):
    admin.configure(allowRegistration=True)
    user = visit(address="/#/account")
    user.press("Create an account")
    user.submit("Create an account", {"E-mail": "admin@example.com", "Password": PASSWORD})
    user.sees_error("Password again", "differs from the first", kept="")
    user.submit("Create an account", {"Password again": PASSWORD})
    user.sees_error("E-mail", "has an account already", kept="admin@example.com")
    user.submit("Create an account", {"E-mail": "new@example.com"})

    user.submit("Change password", {"Current password": PASSWORD, **twice("short")})
    user.sees_error("New password", "New password must be 8 to", kept="short")
    user.submit("Change password", twice("a longer password"))
    user.sees("Password changed.")
    assert loom.client()(LOGIN, p="a longer password")["token"]

    user.field("Dark").check()
    user.page.reload()
    expect(user.page.locator("html")).to_have_css("color-scheme", "dark")

    user.follow("Tokens")
    expect(user.page.locator(".entry", has_text="This browser")).to_contain_text("Chrome on ")
    expect(user.field("Rights")).to_have_value("WRITE")
    user.field("Rights").select_option("Read only")
    user.field("Expires").select_option("In 7 days")
    user.submit("Create token", {"Name": "Script"})
    script = loom.client(take_secret(user))
    user.sees(re.compile("Read only · made .* expires in 7 days"))
    assert script.error("mutation { markAllRead }").code == "FORBIDDEN"
    assert script("{ me { email } }") == {"email": "new@example.com"}
    user.press("Revoke Script")
    user.press("Revoke")
    expect(user.dialog).to_have_count(0)
    assert script.error("{ me { email } }").code == "UNAUTHENTICATED"

    expect(user.sidebar.get_by_role("link", name="Admin")).to_have_count(0)
    user.go("#/admin")
    user.sees("Admins only")

    user.follow("Account")
    user.press("Delete account")
    user.submit("Delete for good", {"Password": "a longer password"})
    expect(user.page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert admin("{ users { totalCount } }") == {"totalCount": 1}


def test_webhook_is_added_for_chosen_feeds_and_removed(visit, loom, reader, origin):
    harbour = reader.add(origin.put("/harbour", rss("Tides")))
    reader.add(origin.put("/sky", rss("Planets", title="Night Sky")))
    loom.work()
    hook = origin.put("/hook")
    user = visit(reader, "/#/account?tab=webhooks")

    user.field("Harbour Notes").check()
    user.submit("Add webhook", {"Address": "ftp://example.com"})
    user.sees_error("Address", "must start with http", kept="ftp://example.com")
    user.submit("Add webhook", {"Address": hook})
    secret = take_secret(user)
    assert reader("{ webhooks { url feedIds } }") == [{"url": hook, "feedIds": [harbour]}]

    origin.put("/harbour", rss("Nets", "Tides"))
    reader.refresh()
    loom.work(seconds=1)
    [delivery] = [seen for seen in origin.seen if seen.path == "/hook"]
    assert "Nets" in str(Webhook(secret).verify(delivery.body, dict(delivery.headers)))

    user.press(f"Remove {hook}")
    user.press("Remove")
    user.sees("No webhooks yet.")
    assert reader("{ webhooks { id } }") == []

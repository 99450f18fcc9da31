from playwright.sync_api import expect

from tests.browser.visit import twice
from tests.support.loom import PASSWORD
from tests.support.origin import rss

LOGIN = 'mutation($p: String!) { login(email: "new@example.com", password: $p) { token } }'


def test_admin_runs_the_service(visit, loom, admin, reader, origin):
    reader.add(origin.put("/harbour", rss("Tides")))
    broken = reader.add(f"{origin.url}/almanac")
    loom.work()
    for n in range(19):
        loom.user(f"user{n}@example.com")
    user = visit(admin, "/#/admin")

    chart = user.page.get_by_role("img", name="2 in all, of which 1 failed")
    expect(chart.locator(".bar")).to_have_count(24)
    expect(chart.locator(".bar").last.locator("span")).to_have_count(2)
    expect(user.page.locator(".figures div", has_text="Broken")).to_have_text("Broken1")

    user.follow("Settings")
    user.submit("Save settings", {"Days to keep articles": "400"})
    user.sees_error("Days to keep articles", "must be from 0 to 365", kept="400")
    user.field("Anyone may create an account").check()
    user.field("Fetch busy feeds more often, and quiet ones less").check()
    spared = "Days to spare unread articles"
    expect(user.field(spared)).to_have_value("180")
    user.submit("Save settings", {"Days to keep articles": "7", spared: "3651"})
    user.sees_error(spared, "must be from 0 to 3,650", kept="3651")
    user.submit("Save settings", {spared: "0"})
    user.sees("Settings saved.")
    saved = admin("{ globalSettings { pruneDays keepUnreadDays allowRegistration } }")
    assert saved == {"pruneDays": 7, "keepUnreadDays": 0, "allowRegistration": True}
    assert admin("{ globalSettings { adaptiveInterval } }") == {"adaptiveInterval": True}

    user.follow("Broken")
    user.press(f"Reset {origin.url}/almanac")
    user.sees("Nothing is broken.")
    assert reader.feed(broken)["status"] == "PENDING"

    user.follow("Blocked")
    user.submit("Block", {"Domain": "10.0.0.0/8", "Reason": "Spam"})
    user.sees_error("Domain", "not a range", kept="10.0.0.0/8")
    user.submit("Block", {"Domain": "127.0.0.1"})
    user.sees("That stops 2 feeds of 1 user.")
    user.press("Cancel")
    user.submit("Block", {"Domain": "www.www.ads.example"})
    user.sees("Block www.www.ads.example?")
    user.press("Block")
    user.sees("Blocked www.www.ads.example.")
    blocked = admin("{ blockedDomains { domain reason } }")
    assert blocked == [{"domain": "www.www.ads.example", "reason": "Spam"}]
    user.press("Unblock www.www.ads.example")
    user.sees("No domain is blocked.")

    user.follow("Users")
    user.field("Admin: admin@example.com").click()
    user.sees("admin@example.com is your own account")
    user.press("Step down")
    user.sees("This is the last admin.")
    user.press("Cancel")
    user.press("Delete admin@example.com")
    user.sees("Delete your own account?")
    user.press("Cancel")
    expect(user.field("Admin: admin@example.com")).to_be_checked()
    user.field("Pro: reader@example.com").check()
    user.until(lambda: reader("{ me { plan } }") == {"plan": "PRO"})
    user.press("Next")
    user.press("Delete user18@example.com")
    user.press("Delete")
    user.sees("reader@example.com")
    assert admin("{ users { totalCount } }") == {"totalCount": 20}
    user.field("Search users").fill("USER17")
    expect(user.page.locator(".entry-title")).to_have_text(["user17@example.com"])

    user.press("Add a user")
    user.submit(
        "Add", {"E-mail": "New@example.com", "Password": PASSWORD, "Password again": PASSWORD}
    )
    user.sees("Added new@example.com.")
    newcomer = loom.client(loom.client()(LOGIN, p=PASSWORD)["token"])
    assert newcomer("{ me { isAdmin } }") == {"isAdmin": False}
    user.field("Search users").fill("new")
    user.press("Set a password for new@example.com")
    user.submit("Set password", twice("another password"))
    user.sees("Password set.")
    assert newcomer.error("{ me { id } }").code == "UNAUTHENTICATED"
    assert loom.client()(LOGIN, p="another password")["token"]
    user.press("Sign out")
    user.page.get_by_text("Forgot your password?").click()
    user.sees("An admin of this server can set a new one")

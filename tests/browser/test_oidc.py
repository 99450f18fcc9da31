"""The trip to an OIDC provider and back."""

import pytest
from playwright.sync_api import expect

from tests.support import provider as providers


@pytest.fixture
def provider():
    """Ask for it before `visit`, so that the browser's idle connections end before it does."""
    with providers.running() as provider:
        yield provider


def test_a_newcomer_signs_in_and_leaves_without_a_password(loom, admin, site, provider, visit):
    loom.configure(**provider.settings_for(site), sso_creates_accounts=True, oidc_name="Club")
    provider.describe("kit", email="kit@example.com")

    def approve(route):  # in place of the provider's form, which loads styles from elsewhere
        back = site + provider.approve(route.request.url, "kit")
        route.fulfill(status=302, headers={"Location": back})

    visit.page.route("**/oauth2/authorize?*", approve)
    user = visit(address="/oidc/callback?code=somebody-elses&state=theirs")
    user.sees("not started in this browser")
    user.press("Continue with Club")
    user.sees("Connected as kit@example.com")
    assert "code=" not in user.page.url

    user.press("Delete account")
    user.press("Delete for good")
    expect(user.field("E-mail")).to_be_visible()
    assert admin("{ users { totalCount } }") == {"totalCount": 1}

"""Under a sub-path, behind the nginx of docs/deploying.md."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.loom import PASSWORD, until
from tests.support.origin import rss
from tests.support.processes import OPENER, ROOT, free_port, is_listening
from tests.support.programs import program
from tests.support.streams import Stream, serving

PICTURE = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"  # one pixel


@pytest.fixture
def site(loom, commands, tmp_path):
    [location] = re.findall(
        r"^```nginx\n(.*?)^```", (ROOT / "docs/deploying.md").read_text(), re.S | re.M
    )
    port = free_port()
    loom.configure(base_url=f"http://127.0.0.1:{port}/feeds/", trusted_proxies=1, og_images=True)
    folders = (
        f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    with serving(loom) as url:
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http {{ {' '.join(folders)}"
            f" access_log off; server {{ listen 127.0.0.1:{port}; location / {{ return 404; }}"
            f" {location.replace('http://127.0.0.1:8000', url)} }} }}"
        )
        options = ("-p", tmp_path, "-c", "nginx.conf", "-e", "stderr")
        nginx = commands.start(*options, program=[program("nginx")])
        until(lambda: is_listening(port))
        yield f"http://127.0.0.1:{port}"
        nginx.terminate()


def test_everything_works_under_a_sub_path(visit, site, loom, reader, origin):
    icon = f"<image><url>{origin.put('/icon.gif', PICTURE)}</url></image>"
    reader.add(origin.put("/feed", rss("Tides", extra=icon)))
    loom.work()
    missing = []
    visit.page.on("response", lambda reply: reply.status >= 400 and missing.append(reply.url))
    user = visit(address="/feeds")
    user.submit("Sign in", {"E-mail": "reader@example.com", "Password": PASSWORD})
    expect(user.titles).to_have_text(["Tides"])
    expect(user.page.locator("img.feed-icon").first).to_have_js_property("naturalWidth", 1)
    assert {cookie["path"] for cookie in user.page.context.cookies()} == {"/feeds/"}

    stream = Stream(f"{site}/feeds", reader.token, "subscription { articleArrived { title } }")
    origin.put("/feed", rss("Gale"))
    loom.work(hours=1)
    assert stream.value() == {"title": "Gale"}
    stream.close()

    publish = "mutation($id: ID!) { publishView(id: $id, published: true) { publicUrl } }"
    public = reader(publish, id=reader.view("gale"))["publicUrl"] + ".json"
    with OPENER.open(public) as reply:
        assert (public.startswith(f"{site}/feeds/"), public.encode() in reply.read()) == (
            True,
            True,
        )

    user.press("Sign out")
    user.sees("Forgot your password?")
    user.page.goto("/feeds/graphql")
    expect(user.page.locator(".graphiql-container")).to_be_visible()
    assert missing == []

import pytest

from tests.support.other_readers import LOGIN, PASSWORD, Miniflux


@pytest.mark.parametrize("kind", ["sqlite"])
def test_account_moves_in_and_on_with_one_command_each(run, loom, reader, other, origin):
    miniflux = Miniflux(origin)
    miniflux.feed(f"{origin.url}/feed", rewrite_rules="article")
    miniflux.entry("Tides", f"{origin.url}/tides", loom.clock.now, starred=True)
    there = ("--from", origin.url, "--login", LOGIN, "--password-stdin", "--keep-history")
    # The operator names the server, so it need not be in the allowed networks.
    options = {"stdin": f"{PASSWORD}\r\n", "FEEDLOOM_ALLOWED_NETWORKS": ""}
    done = run("import", "--user", "reader@example.com", *there, **options)
    summary = "Feeds: 1 added, 0 existing, 0 rejected.\nArticles: 1 added, 0 existing.\n"
    assert done.stdout == summary
    assert "Left behind (1): Rules for rewriting" in done.stderr

    archive = run("export", "--all", "--user", "reader@example.com").stdout_bytes
    assert run("import", "-", "--user", "other@example.com", stdin=archive).stdout == summary
    assert (other.titles(starred=True), other.feeds()[0]["keepDays"]) == (["Tides"], 0)
    assert "either a FILE or" in run("import", "--user", "other@example.com", status=2).stderr

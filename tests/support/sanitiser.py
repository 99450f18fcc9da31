"""A sanitiser that a later release might have."""

from functools import cache

from fetcher.parsing.markup import sanitiser


def change_sanitiser(monkeypatch):
    """Allow `class` on `code`, mark every paragraph, and drop quotations with their words."""
    monkeypatch.setitem(sanitiser.ATTRIBUTES, "code", {"class"})
    monkeypatch.setattr(sanitiser, "TAGS", sanitiser.TAGS - {"q"})
    monkeypatch.setattr(sanitiser, "DROPPED_WITH_CONTENT", {*sanitiser.DROPPED_WITH_CONTENT, "q"})
    monkeypatch.setattr(sanitiser, "_cleaner", cache(sanitiser._cleaner.__wrapped__))
    clean = sanitiser._clean
    monkeypatch.setattr(
        sanitiser, "_clean", lambda html: clean(html).replace("<p>", '<p dir="auto">')
    )
    changed = sanitiser.sanitise('<p><code class="c">a</code><q>b</q></p>', "")
    assert changed == '<p dir="auto"><code class="c">a</code></p>'

"""An imported filter decides as it did where it came from, or it is left behind whole."""

import re
from datetime import timedelta
from xml.sax.saxutils import quoteattr

import pytest

from fetcher.jobs.importing.filters import patterns, rules
from models.workflows.archive import report as reporting
from tests.support.loom import START
from tests.support.origin import item, rss

TITLES = [
    *("Critical vulnerability", "Invulnerable", "The man who left", "WHO warns", "Golf: the open"),
    *("Minigolf", "A golfer's cricket", "CRICKET", "Top 10", "Top 100", "AC/DC", "A B"),
]
BLOCK, SEARCH = "blockfilterentryrules", "filtersactionread"
sqlite_only = pytest.mark.parametrize("kind", ["sqlite"])


def listing(url, **settings):
    attributes = " ".join(f"{name}={quoteattr(value)}" for name, value in settings.items())
    return f'<opml><body><outline text="Sea" xmlUrl="{url}" {attributes}/></body></opml>'.encode()


def left_behind(report):
    return {reason: omission.examples for reason, omission in report.left_behind.items()}


@pytest.mark.parametrize(
    "pattern",
    [r"(?i)\b(golf|cricket)\b", "WHO|vulnerab", r"(?i)golf: |p 10$", "C/D|A  B", "(?i) w"],
)
@pytest.mark.parametrize("setting", ["block_filter_entry_rules", "keep_filter_entry_rules"])
@sqlite_only
def test_view_decides_as_the_pattern_does(bring, loom, reader, origin, miniflux, setting, pattern):
    miniflux.feed(origin.put("/feed", rss(*TITLES)), **{setting: f"EntryTitle={pattern}"})
    assert left_behind(bring(reader, miniflux.url)) == {}
    loom.work()
    matching = {title for title in TITLES if re.search(pattern, title)}
    assert set(reader.titles(read=setting.startswith("block"))) == matching


@pytest.mark.parametrize(
    ("setting", "rule", "query"),
    [
        ("blocklistrules", "(?i)a", "title:/a/ OR link:/a/ OR author:/a/ OR category:/a/"),
        (BLOCK, "EntryURL=a/b\nEntryContent=(?i)paid", r"link:/(?-i)a\/b/ OR html:/paid/"),
        (BLOCK, "EntryDate=after:2026-01-02", "after:2026-01-02T00:00:01"),
        (BLOCK, "EntryDate=before:2026-01-02", "before:2026-01-02"),
        (
            BLOCK,
            "EntryDate=between:2026-01-02,2026-02-03",
            "after:2026-01-02T00:00:01 before:2026-02-03",
        ),
        (SEARCH, "c++ Or inurl:a.b", r"(title:/c\+\+/ OR html:/c\+\+/) OR link:/a\.b/"),
        (SEARCH, "#mini+golf -author:'de V'", "category:/^mini golf$/ -author:/de V/"),
        (SEARCH, "!(intitle:/^A/ OR intext:/b/im)", "-(title:/(?-i)^A/ OR html:/(?-i)(?im)b/)"),
    ],
)
def test_filter_becomes_a_query(setting, rule, query):
    [view] = rules.of_feed("http://sea.example/", "Sea", {setting: rule})
    assert (view.query, view.mark_read, view.syntax) == (f"({query})", True, 2)


@pytest.mark.parametrize(
    ("setting", "rule", "reason"),
    [
        ("blocklistrules", "golf(", rules.NOT_VALID),
        ("blocklistrules", "|".join(["golf"] * 150), rules.TOO_LONG),
        (BLOCK, 'EntryContent=class="ad"', patterns.READS_MARKUP),
        (BLOCK, "EntryDate=future", patterns.OTHER),
        (BLOCK, "EntryCommentsURL=a", patterns.OTHER),
        ("keeplistrules", r"(?i)\bgolf\b", rules.KEEP_IN_OPML),
        (SEARCH, "intitle:/golf(?!er)/", rules.NOT_VALID),
        (SEARCH, "(a) OR (b) (c)", patterns.OTHER),
        (SEARCH, "(a", patterns.OTHER),
        (SEARCH, "label:later", patterns.OTHER),
        (SEARCH, "or", patterns.OTHER),
    ],
)
def test_inexact_filter_is_left_behind(setting, rule, reason):
    [record] = rules.of_feed("http://sea.example/", "Sea", {setting: rule})
    assert (record.reason, record.name, record.rule) == (reason, "Sea", rule)


def test_long_block_list_is_shared_among_views():
    pattern = "|".join(f"word{n}" for n in range(40))
    views = list(rules.of_feed("http://sea.example/", "Sea", {"blocklistrules": pattern}))
    assert [view.name for view in views] == ["Muted in Sea", "Muted (2) in Sea"]
    assert sum(view.query.count(pattern) for view in views) == 4


def test_freshrss_search_mutes_in_its_own_feed_alone(bring, loom, reader, origin):
    search = r"intitle:golf !intitle:/\b(open|tour)\b/i or #ad"
    soap = item("Soap", extra="<category>Ad</category>")
    shop = item("Shop", extra="<category>Ads</category>")
    url = origin.put("/feed", rss(soap, shop, *TITLES))
    reader.add(origin.put("/other", rss("Golf elsewhere")))
    assert left_behind(bring(reader, listing(url, filtersActionRead=search))) == {}
    loom.work()
    assert sorted(reader.titles(read=True)) == ["A golfer's cricket", "Minigolf", "Soap"]


@sqlite_only
def test_freshrss_word_with_an_ampersand_is_found_in_the_text(bring, loom, reader, origin):
    url = origin.put("/feed", rss(item("Deal", text="<p>AT&amp;T buys</p>"), "Chess"))
    assert left_behind(bring(reader, listing(url, filtersActionRead="at&t"))) == {}
    loom.work()
    assert reader.titles(read=True) == ["Deal"]


GOLF, CRICKET = r"EntryTitle=(?i)\bgolf\b", r"EntryTitle=(?i)\bcricket\b"
ALL = ["Chess", "Cricket", "Golf"]


@sqlite_only
@pytest.mark.parametrize(
    ("of_account", "of_feed", "kept", "kept_elsewhere", "reasons"),
    [
        (GOLF, {}, ["Golf"], ["Golf"], []),
        ("", {"keeplist_rules": r"(?i)\bchess\b"}, ["Chess"], ALL, []),
        ("", {"keeplist_rules": "(?i)(che|gol"}, ALL, ALL, [rules.INEXACT_KEEP]),
        (GOLF, {"keeplist_rules": r"(?i)\bchess\b"}, ["Golf"], ["Golf"], [rules.OVERRIDDEN_KEEP]),
        (f"{GOLF}\r\nEntryDate=future", {}, ALL, ALL, [rules.INEXACT_KEEP]),
        (GOLF, {"keep_filter_entry_rules": CRICKET}, ALL[1:], ALL, [rules.KEEP_WITH_EXCEPTIONS]),
        (
            "EntryDate=future",
            {"keep_filter_entry_rules": CRICKET},
            ALL,
            ALL,
            [rules.KEEP_WITH_EXCEPTIONS, rules.INEXACT_KEEP],
        ),
        (f"{GOLF}\n{CRICKET}", {"block_filter_entry_rules": GOLF}, ["Cricket"], ALL[1:], []),
    ],
)
def test_keep_rules_never_mute_what_miniflux_kept(
    bring, loom, reader, origin, miniflux, of_account, of_feed, kept, kept_elsewhere, reasons
):
    miniflux.me["keep_filter_entry_rules"] = of_account
    miniflux.feed(origin.put("/a", rss(*ALL)), "Ashore", **of_feed)
    miniflux.feed(origin.put("/b", rss(*ALL)), "Beach")
    assert list(left_behind(bring(reader, miniflux.url))) == reasons
    loom.work()
    unread = [sorted(reader.titles(read=False, feedIds=[feed["id"]])) for feed in reader.feeds()]
    assert unread == [kept, kept_elsewhere]


def test_rules_mind_accents_and_ages(bring, loom, reader, origin):
    lines = "EntryTitle=(?i)\\bresume\\b\nEntryDate=max-age:30d"
    old = item("Old", date=START - timedelta(days=31))
    url = origin.put("/feed", rss("Résumé tips", "Talks resume", old))
    bring(reader, listing(url, blockFilterEntryRules=lines))
    loom.work()
    assert reader.titles(read=True) == ["Talks resume", "Old"]


@sqlite_only
def test_report_has_every_rule_whole_while_it_has_room(bring, reader, monkeypatch):
    lines = [f"EntryCommentsURL={'golf|' * 50}{n}" for n in range(8)]
    document = listing("http://sea.example/", blockFilterEntryRules="\n".join(lines))
    whole = [f"Sea: {line}" for line in lines]
    assert left_behind(bring(reader, document)) == {patterns.OTHER: whole}
    monkeypatch.setattr(reporting, "MOST_RULE_TEXT", 2 * len(whole[0]))
    assert left_behind(bring(reader, document)) == {
        patterns.OTHER: whole[:2],
        reporting.RULES_NOT_LISTED: ["Sea"],
    }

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
    *("Minigolf", "A golfer's cricket", "CRICKET", "Top 10", "Top 100"),
]
sqlite_only = pytest.mark.parametrize("kind", ["sqlite"])


def listing(url, **settings):
    attributes = " ".join(f"{name}={quoteattr(value)}" for name, value in settings.items())
    return f'<opml><body><outline text="Sea" xmlUrl="{url}" {attributes}/></body></opml>'.encode()


def adopt(user, report):
    """Makes a view of each nearest query, as the report advises. Returns the other omissions."""
    rest = left_behind(report)
    for example in rest.pop(rules.NEARLY, ()):
        user.view(example.partition(rules.NEAREST)[2], markRead=True)
    return rest


def left_behind(report):
    return {reason: omission.examples for reason, omission in report.left_behind.items()}


@pytest.mark.parametrize(
    "pattern",
    [r"(?i)\b(golf|cricket)\b", r"(?i)\bwho\b|\bvulnerab", r"(?i)\b(?:golf|top)\w*", r"\b10\b"],
)
@pytest.mark.parametrize("setting", ["block_filter_entry_rules", "keep_filter_entry_rules"])
def test_nearest_query_decides_as_the_pattern_does(
    bring, loom, reader, origin, miniflux, setting, pattern
):
    miniflux.feed(origin.put("/feed", rss(*TITLES)), **{setting: f"EntryTitle={pattern}"})
    assert adopt(reader, bring(reader, miniflux.url)) == {}
    loom.work()
    matching = {title for title in TITLES if re.search(pattern, title)}
    assert set(reader.titles(read=setting.startswith("block"))) == matching


@pytest.mark.parametrize(
    ("setting", "rule", "reason"),
    [
        ("blocklistrules", "(?i)(vulnerab|exploit)", patterns.INSIDE_WORDS),
        ("blocklistrules", "WHO", patterns.INSIDE_WORDS),
        ("blocklistrules", r"(?i)\bgolf|cricket\b", patterns.INSIDE_WORDS),
        ("blocklistrules", r"\bWHO\b", patterns.MINDS_CASE),
        ("blocklistrules", r"(?i)\bworld cup\b", patterns.OTHER),
        ("blocklistrules", r"(?i)\bcafé\b", patterns.OTHER),
        ("blocklistrules", r"(?i)\bgolf ", patterns.OTHER),
        ("blocklistrules", "(?i)\\bgolf\n\\bcricket", patterns.OTHER),
        ("blocklistrules", r"(?i)\b(golf|)", patterns.OTHER),
        ("blocklistrules", r"(?i)\bg", patterns.OTHER),
        ("blocklistrules", rf"(?i)\b({'|'.join(['golf'] * 30)})\b", rules.TOO_LONG),
        ("blockfilterentryrules", r"EntryContent=(?i)\bgolf\b", patterns.READS_MARKUP),
        ("blockfilterentryrules", "EntryDate=future", patterns.OTHER),
        ("keeplistrules", r"(?i)\bgolf\b", rules.KEEP_IN_OPML),
        ("filtersactionread", "golf or cricket", patterns.INSIDE_WORDS),
        ("filtersactionread", r"intitle:/\bgolf\b/i -intitle:'the open'", patterns.INSIDE_WORDS),
        ("filtersactionread", r"intitle:/\bgolf\b/", patterns.MINDS_CASE),
        ("filtersactionread", r"/\bgolf\b/i", patterns.READS_MARKUP),
        ("filtersactionread", r"-(intitle:/\bgolf\b/i)", patterns.INSIDE_WORDS),
        ("filtersactionread", "#golf", patterns.WHOLE_TAG),
        ("filtersactionread", "label:later", patterns.OTHER),
        ("filtersactionread", "or", patterns.OTHER),
    ],
)
def test_inexact_filter_is_left_behind(setting, rule, reason):
    [record] = rules.of_feed("http://sea.example/", "Sea", {setting: rule})
    assert (record.reason, record.name, record.rule) == (reason, "Sea", rule)


def test_freshrss_search_keeps_its_or_and_its_negation(bring, loom, reader, origin):
    search = r"intitle:/\bgolf/i !intitle:/\b(open|tour)\b/i or #/\bads?\b/i"
    lines = "\n".join([search, search.replace("s?", "")])
    tagged = item("Soap", extra="<category>Ad</category>")
    url = origin.put("/feed", rss(tagged, *TITLES))
    rest = adopt(reader, bring(reader, listing(url, filtersActionRead=lines)))
    loom.work()
    assert sorted(reader.titles(read=True)) == ["A golfer's cricket", "Soap"]
    assert rest == {patterns.OTHER: [f"Sea: {search}"]}


GOLF, CRICKET = r"EntryTitle=(?i)\bgolf\b", r"EntryTitle=(?i)\bcricket\b"
ALL = ["Chess", "Cricket", "Golf"]


@sqlite_only
@pytest.mark.parametrize(
    ("of_account", "of_feed", "kept", "kept_elsewhere", "reasons"),
    [
        (GOLF, {}, ["Golf"], ["Golf"], []),
        ("", {"keeplist_rules": r"(?i)\bchess\b"}, ["Chess"], ALL, []),
        ("", {"keeplist_rules": "(?i)(che|gol)"}, ALL, ALL, [rules.INEXACT_KEEP]),
        (GOLF, {"keeplist_rules": r"(?i)\bchess\b"}, ["Golf"], ["Golf"], [rules.OVERRIDDEN_KEEP]),
        (f"{GOLF}\r\nEntryTitle=ess", {}, ALL, ALL, [rules.INEXACT_KEEP]),
        (GOLF, {"keep_filter_entry_rules": CRICKET}, ALL[1:], ALL, [rules.KEEP_WITH_EXCEPTIONS]),
        (
            "EntryTitle=ess",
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
    assert list(adopt(reader, bring(reader, miniflux.url))) == reasons
    loom.work()
    unread = [sorted(reader.titles(read=False, feedIds=[feed["id"]])) for feed in reader.feeds()]
    assert unread == [kept, kept_elsewhere]


def test_only_a_rule_on_age_is_applied_unasked(bring, loom, reader, origin):
    lines = "EntryTitle=(?i)\\bresume\\b\nEntryDate=max-age:30d"
    url = origin.put("/feed", rss("Résumé tips", item("Old", date=START - timedelta(days=31))))
    report = bring(reader, listing(url, blockFilterEntryRules=lines))
    loom.work()
    assert reader.titles(read=True) == ["Old"]
    advice = r'Sea: EntryTitle=(?i)\bresume\b — nearest query: feed:"Sea" (title:resume)'
    assert left_behind(report) == {rules.NEARLY: [advice]}


@sqlite_only
def test_report_has_every_rule_whole_while_it_has_room(bring, reader, monkeypatch):
    lines = [f"EntryTitle={'golf|' * 50}{n}" for n in range(8)]
    document = listing("http://sea.example/", blockFilterEntryRules="\n".join(lines))
    whole = [f"Sea: {line}" for line in lines]
    assert left_behind(bring(reader, document)) == {patterns.INSIDE_WORDS: whole}
    monkeypatch.setattr(reporting, "MOST_RULE_TEXT", 2 * len(whole[0]))
    assert left_behind(bring(reader, document)) == {
        patterns.INSIDE_WORDS: whole[:2],
        reporting.RULES_NOT_LISTED: ["Sea"],
    }

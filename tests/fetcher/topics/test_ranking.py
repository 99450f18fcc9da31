import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fetcher.topics import grouping
from fetcher.topics.ranking import topics_of
from models.base.reports import Period, Report
from tests.support.reports import REPORTS

ENGLISH = REPORTS["English"]
FOOTER = (
    " Subscribe to the Coast Courier today, and support independent local journalism by the sea."
)


def reports(texts, **fields):
    return [Report(n, *text, feed_id=n + 1)._replace(**fields) for n, text in enumerate(texts)]


def groups(found, **more):
    return sorted(sorted(topic.article_ids) for topic in topics_of(Period(found, **more)))


@pytest.mark.parametrize("language", REPORTS)
def test_reports_of_one_event_are_one_topic(language):
    assert groups(reports(REPORTS[language])) == [[0, 1], [2], [3]]


@pytest.mark.parametrize(("pair", "count"), [(ENGLISH[:2], 1), (ENGLISH[2:], 2)])
def test_a_period_of_two_articles(pair, count):
    assert len(groups(reports(pair))) == count


def test_a_shared_language_is_no_event():
    found = groups(reports([text for texts in REPORTS.values() for text in texts]))
    assert [group for group in found if len(group) > 1] == [[n, n + 1] for n in range(0, 20, 4)]


def test_issues_of_one_feed_are_no_event_but_links_to_two_sites_can_be():
    issues = [(f"Harbour Weekly {n}", f"Issue {n} has tides, boats and berths.") for n in (41, 42)]
    assert groups(reports(issues, feed_id=1)) == [[0], [1]]
    links = [report._replace(site=f"site{report.id}") for report in reports(ENGLISH, feed_id=1)]
    assert groups(links) == [[0, 1], [2], [3]]


def test_boilerplate_that_two_feeds_share_is_no_event():
    texts = [(title, FOOTER) for title, _ in ENGLISH[1:3]]
    earlier = [Report(9, "Old news", f"Once.{FOOTER}", feed_id) for feed_id in (1, 2)]
    assert groups(reports(texts), earlier=earlier) == [[0], [1]]


def test_time_parts_events_but_not_copies():
    first, second = reports(ENGLISH[:2])
    assert len(groups([first, second._replace(hours=200)])) == 2
    assert len(groups([first._replace(story_id=5), Report(1, "", "", 2, "", 5, 200)])) == 1


def test_each_ground_moves_a_topic_and_is_told():
    kept = [Report(8, "Flour and bread cost more", "Bakers raise prices.")]
    wish = [Report(1, "Library hours", "The town library and its Sundays.")]

    def ranked(**known):
        return [
            (min(t.article_ids), t.reasons) for t in topics_of(Period(reports(ENGLISH), **known))
        ]

    assert ranked()[0] == (0, ["2 of your feeds report it."])
    assert ranked(quiet_days={3: 40})[0] == (2, ["A quiet feed has spoken, after 40 days."])
    assert (3, ["Like “Flour and bread cost more”, which you have kept."]) in ranked(kept=kept)[:2]
    assert ranked(more=wish)[0] == (2, ["You asked for more like “Library hours”."])
    assert ranked(less=wish)[-1] == (2, ["You asked for less like “Library hours”."])


words = st.lists(st.sampled_from(["storm", "ferry", "港", "口", "", "the", "!"]), max_size=4).map(
    " ".join
)


@settings(max_examples=25, deadline=None)
@given(st.lists(st.tuples(words, words, st.integers(1, 3), st.integers(0, 1)), max_size=12))
def test_every_article_is_in_exactly_one_topic_also_where_a_crowd_is_cut(rows):
    found = [
        Report(n, title, text, feed, "", story) for n, (title, text, feed, story) in enumerate(rows)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grouping, "MOST_AT_ONCE", 4)
        assert sorted(id_ for group in groups(found, kept=found[:1]) for id_ in group) == [
            *range(len(rows))
        ]

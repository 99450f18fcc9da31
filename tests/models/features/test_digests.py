"""A digest's period, its schedules and the user's preferences, with no model."""

from datetime import UTC, datetime, timedelta

import pytest

from fetcher.worker.maintenance import Maintenance
from models.features.digests import periods, schedules
from tests.support.loom import START
from tests.support.origin import item, rss
from tests.support.reports import REPORTS

GENERATE = """mutation($viewId: ID, $since: DateTime, $until: DateTime) {
    generateSummary(viewId: $viewId, since: $since, until: $until) { id } }"""
LOOK = """query($id: ID!, $after: String) { summary(id: $id) { articleCount leftOutCount newerCount
    view { name } topics(first: 2, after: $after) { totalCount pageInfo { hasNextPage endCursor }
    nodes { title feedCount reasons isTop articles { title } } } } }"""
SCHEDULE = """mutation($input: SummaryScheduleInput!) {
    addSummarySchedule(input: $input) { id time timeZone weekdays nextAt } }"""
STORM, NO_FERRIES, LIBRARY, BREAD = (title for title, _ in REPORTS["English"])


def read(user, summary_id):
    """Return a digest with all of its topics."""
    topics, after = [], None
    while True:
        found = user(LOOK, id=summary_id, after=after)
        topics += found["topics"]["nodes"]
        if not found["topics"]["pageInfo"]["hasNextPage"]:
            assert found["topics"]["totalCount"] == len(topics)
            return found | {"topics": topics}
        after = found["topics"]["pageInfo"]["endCursor"]


def digest(loom, user, **wanted):
    made = user(GENERATE, **wanted)["id"]
    loom.work()
    return read(user, made) | {"id": made}


def covered(found):
    return sorted(article["title"] for topic in found["topics"] for article in topic["articles"])


@pytest.fixture
def news(loom, reader, other, origin):
    for n, (title, text) in enumerate(REPORTS["English"]):
        for user in (reader, other):
            user.add(origin.put(f"/{n}", rss(item(title, text=text), title=f"Feed {n}")))
    loom.work()


def test_a_digest_groups_and_marks_nothing_and_is_its_users_own(loom, reader, other, news):
    found = digest(loom, reader)
    assert covered(found) == sorted(reader.titles(read=False))
    first = found["topics"][0]
    assert (first["feedCount"], first["reasons"]) == (2, ["2 of your feeds report it."])
    assert [topic["isTop"] for topic in found["topics"]] == [True, False, False]
    assert other(LOOK, id=found["id"]) is None

    other.mark(other.ids(BREAD), starred=True)
    other.prefer(other.ids(LIBRARY))
    assert digest(loom, reader)["topics"] == found["topics"]
    reader.remove(reader.feeds(search="Feed 2")[0]["id"])
    assert covered(read(reader, found["id"])) == sorted([STORM, NO_FERRIES, BREAD])


def test_late_news_is_in_and_backlogs_and_muted_articles_are_out(loom, reader, origin):
    old = START - timedelta(days=30)
    reader.view("advert", markRead=True)
    reader.add(origin.put("/feed", rss(item("Backlog", date=old), item("Dated", date=START))))
    loom.work()
    assert covered(digest(loom, reader)) == ["Dated"]
    origin.put("/feed", rss(item("Late", date=old), "Advert"))
    loom.work(days=2)
    found = digest(loom, reader)
    assert covered(found) == ["Late"]
    origin.put("/feed", rss("Newer"))
    loom.work(days=1)
    assert read(reader, found["id"])["newerCount"] == 1
    period = {"since": old.isoformat(), "until": (START + timedelta(days=1)).isoformat()}
    assert covered(digest(loom, reader, **period)) == ["Dated"]
    assert reader.error(GENERATE, since="2099-01-01T00:00:00Z").field == "since"


def test_a_quiet_feed_is_lifted_and_the_limit_spares_it(loom, reader, origin, monkeypatch):
    monkeypatch.setattr(periods, "MAX_ARTICLES", 3)
    reader.add(origin.put("/loud", rss(*"abcde")))
    dates = {"Rare": timedelta(hours=20), "Before": timedelta(days=41)}
    reader.add(origin.put("/quiet", rss(*(item(t, date=START - age) for t, age in dates.items()))))
    loom.work()
    found = digest(loom, reader)
    assert (found["articleCount"], found["leftOutCount"]) == (3, 3)
    assert found["topics"][0]["reasons"] == ["A quiet feed has spoken, after 40 days."]


def test_a_preference_ranks_until_it_is_undone(loom, reader, other, news):
    less = reader.prefer(reader.ids(STORM, NO_FERRIES), more=False)
    assert digest(loom, reader)["topics"][-1]["reasons"][0] == f"You asked for less like “{STORM}”."
    assert reader("{ topicPreferences { title wantsMore } }") == [
        {"title": STORM, "wantsMore": False}
    ]
    reader("mutation($id: ID!) { removeTopicPreference(id: $id) }", id=less)
    assert digest(loom, reader)["topics"][0]["feedCount"] == 2


def test_a_views_digest_names_it_and_leaves_the_days_in_place(loom, reader, news):
    view, day = reader.view("bread", name="Food"), digest(loom, reader)
    found = digest(loom, reader, viewId=view)
    assert (found["view"], covered(found)) == ({"name": "Food"}, [BREAD])
    assert reader("{ summaryOfView { id } }")["id"] == day["id"]
    reader.schedule(viewId=view)
    reader("mutation($id: ID!) { removeView(id: $id) }", id=view)
    assert (reader("{ summaries { id } }"), reader("{ summarySchedules { id } }")) == (
        [{"id": day["id"]}],
        [],
    )


def test_scheduled_digests_come_once_and_leave_no_gap(loom, reader, origin):
    reader.add(origin.put("/feed", rss("Early")))
    made = reader(
        SCHEDULE, input={"time": "7:30", "timeZone": " europe/paris", "weekdays": [3, 4, 5]}
    )
    assert (made["time"], made["timeZone"]) == ("07:30", "Europe/Paris")
    assert made["nextAt"] == "2026-03-11T06:30:00+00:00"
    for title, hours in (
        ("Early", 0),
        ("Before", 18),
        ("Just after", 1),
        ("In the outage", 24 * 9),
    ):
        origin.put("/feed", rss(title))
        loom.clock.advance(hours=hours)
        for _ in range(2):
            Maintenance(loom.db).start_digests()
        loom.work(seconds=1)
    loom.clock.advance(days=7)
    Maintenance(loom.db).start_digests()
    loom.work()
    found = [covered(read(reader, each["id"])) for each in reader("{ summaries { id } }")]
    assert found == [["In the outage"], ["Just after"], ["Before", "Early"]]


@pytest.mark.parametrize(
    ("after", "times"),
    [
        ("03-28 00:00", ["03-28 01:30", "03-29 01:30", "03-30 00:30"]),
        ("10-24 12:00", ["10-25 00:30", "10-26 01:30", "10-27 01:30"]),
    ],
    ids=["the hour is skipped", "the hour is repeated"],
)
def test_a_change_of_clocks(after, times):
    moment, found = datetime.fromisoformat(f"2026-{after}").replace(tzinfo=UTC), []
    for _ in times:
        moment = schedules.next_after(moment, "02:30", "Europe/Paris", "1234567")
        found.append(f"{moment:%m-%d %H:%M}")
    assert found == times


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize(
    "bad",
    [{"time": "24:00"}, {"timeZone": "../../etc/passwd"}, {"weekdays": []}, {"weekdays": [0]}],
    ids=str,
)
def test_a_bad_schedule_names_its_field(reader, bad):
    error = reader.error(SCHEDULE, input={"time": "07:00", "timeZone": "UTC"} | bad)
    assert (error.code, [error.field]) == ("BAD_INPUT", list(bad))

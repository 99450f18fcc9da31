from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fetcher.http import failures
from fetcher.http.messages import Reply
from models.articles.drafts import Contents
from models.sources.failures import Blocked, Failure, FailureKind
from models.sources.queue.state import PollingRules, SourceState, due_at
from models.workflows.attempts import policy
from models.workflows.attempts.outcomes import Success
from tests.support.loom import START

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)
RULES = PollingRules(30 * MINUTE, DAY, timedelta(seconds=30), 5 * MINUTE)
NEW = SourceState(START, follows_default=True)


def success(cache_seconds=0, ttl_seconds=0):
    contents = Contents(None, None, None, ttl_seconds, {}, {})
    return Success(200, "https://a.test/", None, None, b"hash", cache_seconds, contents)


def http(status, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return failures.of_status(Reply(status, headers), START)


OK = success()
UNCHANGED = Success(304, "https://a.test/", None, None, None, None, None)
BLOCKED = Blocked("a.test")
DIED = failures.internal("It died", FailureKind.CRASHED)
TRANSIENT = [failures.timeout("a"), failures.network("a"), failures.tls("a", "old"), http(500)]
PERMANENT = [
    *map(http, (400, 401, 403, 404)),
    failures.too_large(1),
    failures.too_many_redirects(5, 302),
    failures.private_address("a"),
]


def history(outcomes, rules=RULES):
    """The status and the minutes to the next try, after each outcome."""
    state, now, seen = NEW, START, []
    for outcome in outcomes:
        state = policy.after(state, outcome, now, rules, jitter=0)
        due = due_at(state, rules)
        seen.append((state.status, due and (due - now) / MINUTE))
        now = due or now
    return seen


@pytest.mark.parametrize("failure", TRANSIENT)
def test_passing_trouble_backs_off_and_breaks_at_the_tenth(failure):
    waits = [5, 10, 20, 40, 80, 160, 320, 640, 1280]
    assert history([failure] * 10) == [*(("FAILING", n) for n in waits), ("BROKEN", 1440)]


@pytest.mark.parametrize("failure", PERMANENT)
def test_refusal_breaks_a_new_source_at_once_and_a_proven_one_at_the_third(failure):
    assert history([failure]) == [("BROKEN", 1440)]
    assert history([OK, *[failure] * 3])[1:] == [("FAILING", 5), ("FAILING", 10), ("BROKEN", 1440)]


@pytest.mark.parametrize(
    ("outcomes", "status", "minutes"),
    [
        ([OK], "OK", 30),
        ([OK, http(500), UNCHANGED], "OK", 30),
        ([success(cache_seconds=7200), UNCHANGED], "OK", 120),
        ([success(ttl_seconds=7200), UNCHANGED], "OK", 120),
        ([success(7200, 7200), OK], "OK", 30),
        ([*[http(500)] * 9, OK, http(500)], "FAILING", 5),
        ([OK, http(404), http(404), http(500), http(404)], "FAILING", 40),
        ([http(429, 600)], "FAILING", 10),
        ([http(503, 600)], "FAILING", 10),
        ([http(429, 1)], "FAILING", 0.5),
        ([http(429, 10**7)], "FAILING", 1440),
        ([http(429)] * 2, "FAILING", 10),
        ([http(429)] * 100, "FAILING", 1440),
        ([*[http(503, 60)] * 20, http(500)], "FAILING", 1440),
        ([OK, http(410)], "BROKEN", None),
        ([http(404), http(500)], "BROKEN", 1440),
        ([http(404), OK], "OK", 30),
        ([OK, BLOCKED], "BLOCKED", None),
        ([DIED] * 2, "FAILING", 0),
        ([DIED] * 3, "BROKEN", 1440),
        ([DIED, DIED, OK, DIED], "FAILING", 0),
        ([DIED] * 5, "BROKEN", None),
    ],
)
def test_where_outcomes_lead(outcomes, status, minutes):
    assert history(outcomes)[-1] == (status, minutes)


def test_probes_can_be_turned_off():
    assert history([http(404)], replace(RULES, probe_interval=None)) == [("BROKEN", None)]


SECONDS = st.integers(0, 10**7)
OUTCOMES = st.one_of(
    st.builds(success, SECONDS, SECONDS),
    st.builds(http, st.sampled_from([429, 503]), SECONDS),
    st.sampled_from([UNCHANGED, BLOCKED, DIED, http(410), http(429)]),
    st.sampled_from(TRANSIENT),
    st.sampled_from(PERMANENT),
)
RUNS = st.lists(st.tuples(OUTCOMES, st.integers(1, 11), st.floats(0, 1)), max_size=10)


@settings(max_examples=200)
@given(RUNS, st.none() | st.integers(1, 10_080))
def test_invariants_hold_for_any_sequence_of_outcomes(runs, chosen):
    state = replace(NEW, chosen_minutes=chosen, follows_default=chosen is None)
    now, has_worked, streak = START, False, []
    for outcome, jitter in ((one, jitter) for one, times, jitter in runs for _ in range(times)):
        before, state = state, policy.after(state, outcome, now, RULES, jitter)
        due = due_at(state, RULES)
        assert state.last_fetched_at == now
        assert (state.status == "OK") == (state.error_code is None) != isinstance(outcome, Failure)

        if isinstance(outcome, Success):
            has_worked, streak = True, []
            shortest, longest = (chosen, chosen) if chosen else (30, 360)
            assert shortest * MINUTE <= due - now <= 1.1 * longest * MINUTE
            assert state.last_success_at == now
        elif outcome.kind is FailureKind.BLOCKED:
            assert (state.status, due) == ("BLOCKED", None)
        else:
            worked_until = before.last_success_at or START
            is_missing = outcome.http_status == 404 and worked_until - START >= DAY
            streak.append("missing" if is_missing else outcome.kind)
            counted = [
                one for one in streak if one in (FailureKind.TRANSIENT, FailureKind.PERMANENT)
            ]
            telling = [one for one in streak if one in counted or one == "missing"]
            refusals = (["missing", *[FailureKind.PERMANENT] * 2], [FailureKind.PERMANENT] * 3)
            breaks = {
                FailureKind.THROTTLED: False,
                FailureKind.TRANSIENT: len(counted) >= 10,
                FailureKind.PERMANENT: not has_worked
                or telling[-3:] in refusals
                or len(counted) >= 10,
                FailureKind.GONE: True,
                FailureKind.CRASHED: state.deaths >= 3,
                "missing": len(streak) >= 16 and now - worked_until >= 3 * DAY,
            }[streak[-1]]
            assert (state.status == "BROKEN") == (breaks or before.status == "BROKEN")
            assert state.last_success_at == before.last_success_at
            if due is None:
                assert outcome.kind in (FailureKind.GONE, FailureKind.CRASHED)
            else:
                assert now <= due <= now + DAY
                assert due > now or outcome.kind is FailureKind.CRASHED
            if outcome.retry_after:
                earliest = now + min(timedelta(seconds=outcome.retry_after), DAY)
                assert min(due, due_at(replace(state, asked_at=now), RULES)) >= earliest

        assert state.attempts == len(streak)
        assert due_at(replace(state, chosen_minutes=None, follows_default=False), RULES) is None
        now = due or now + MINUTE

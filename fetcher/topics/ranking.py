"""Ordering a period's topics, each with the reasons for its place."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from scipy import sparse

from fetcher.topics import grouping, vectors
from fetcher.topics.vectors import Vectors
from models.base.reports import LONGEST_TEXT, Period, Report, Topic
from models.base.text.characters import shorten

# A score is in doublings of a topic's feeds: two feeds give 1, and eight give 3.
MOST_FOR_KEPT, FOR_MORE, FOR_LESS, FOR_QUIET = 2.5, 3.0, -5.0, 1.2
USUAL_INTEREST = 0.01  # the least spread that is assumed, where a period has too few topics to tell
SOME_LIKENESS, CLEAR_LIKENESS = 0.05, 0.15  # of a topic to one that the user has pointed at
ROWS_AT_ONCE, LONGEST_QUOTE = 1000, 80


def topics_of(period: Period) -> list[Topic]:
    """Return the period's topics, the most important first."""
    if not (reports := period.reports):
        return []
    sets = (reports, period.kept, period.more, period.less, period.earlier)
    every = vectors.of([report for some in sets for report in some])
    bounds = pairwise(accumulate(map(len, sets), initial=0))
    own, kept, more, less, _ = (every[start:end] for start, end in bounds)
    events = grouping.events(reports, own)
    members, ends = np.concatenate(events), np.cumsum([0, *map(len, events)])
    centres = vectors.normalised(
        sparse.csr_array((np.ones(len(members), "float32"), members, ends)) @ own
    )
    worths = _worths(reports, own, centres, events)
    interests = _interests(centres, kept, own)
    liking = (interests - np.median(interests)) / max(interests.std(), USUAL_INTEREST)
    likings = [
        (period.kept, _nearest(centres, kept), "Like “{}”, which you have kept."),
        (period.more, _nearest(centres, more), "You asked for more like “{}”."),
        (period.less, _nearest(centres, less), "You asked for less like “{}”."),
    ]
    topics = []
    for n, event in enumerate(events):
        group = [reports[at] for at in sorted(event, key=lambda at: -worths[at])]
        feed_ids = {report.feed_id for report in group}
        to_kept, to_more, to_less = (_strength(nearest[0][n]) for _, nearest, _ in likings)
        quiet = max(period.quiet_days.get(feed_id, 0) for feed_id in feed_ids)
        gains = (
            min(liking[n] / 2, MOST_FOR_KEPT) if to_kept and liking[n] >= 1.5 else 0,
            FOR_MORE * to_more * (to_more > to_less),
            FOR_LESS * to_less * (to_less >= to_more),
        )
        grounds = [(math.log2(len(feed_ids)), f"{len(feed_ids)} of your feeds report it.")]
        for gain, (examples, (_, which), wording) in zip(gains, likings, strict=True):
            if gain:
                grounds.append(
                    (gain, wording.format(shorten(examples[which[n]].title, LONGEST_QUOTE)))
                )
        grounds.append((FOR_QUIET * bool(quiet), f"The first from its feed in {quiet} days."))
        reasons = [why for gain, why in sorted(grounds, key=lambda g: -abs(g[0])) if gain]
        interest = float(interests[n] + 0.1 * (to_more - to_less))
        score = float(sum(gain for gain, _ in grounds))
        topic = Topic([report.id for report in group], len(feed_ids), interest, reasons, score)
        topics.append((-score, -interest, -max(report.hours for report in group), topic))
    return [topic for *_, topic in sorted(topics)]


def _worths(
    reports: Sequence[Report], own: Vectors, centres: Vectors, events: list[np.ndarray]
) -> np.ndarray:
    """Return how well each report tells of its event: near to the others, and not just a teaser."""
    worths: np.ndarray = 0.3 * np.array([len(report.text) / LONGEST_TEXT for report in reports])
    for n, event in enumerate(events):
        if len(event) > 2:
            worths[event] += (own[event] @ centres[[n]].T).toarray()[:, 0]
    return worths


def _interests(centres: Vectors, kept: Vectors, own: Vectors) -> np.ndarray:
    """Return how much nearer each topic is to what the user has kept than to the period's run."""
    if not kept.shape[0]:
        return np.zeros(centres.shape[0])
    # A topic is part of its own period, which must not count against it where the period is small.
    usual = own.sum(axis=0) / max(own.shape[0], 200)
    found: np.ndarray = centres @ (kept.sum(axis=0) / kept.shape[0] - usual)
    return found


def _nearest(centres: Vectors, examples: Vectors) -> tuple[np.ndarray, np.ndarray]:
    """Return how like each topic is to its nearest example, and the position of that example."""
    count = centres.shape[0]
    likeness, which = np.zeros(count), np.zeros(count, int)
    for start in range(0, count if examples.shape[0] else 0, ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        cosines = (centres[rows] @ examples.T).toarray()
        likeness[rows], which[rows] = cosines.max(axis=1), cosines.argmax(axis=1)
    return likeness, which


def _strength(likeness: float) -> float:
    return min(max((likeness - SOME_LIKENESS) / (CLEAR_LIKENESS - SOME_LIKENESS), 0), 1)

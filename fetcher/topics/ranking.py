"""Ordering a period's topics, each with the reasons for its place."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fetcher.topics import grouping, vectors
from fetcher.topics.vectors import Vectors
from models.base.reports import LONGEST_TEXT, Period, Report, Topic
from models.base.text.characters import one_line, shorten

# A score is in doublings of a topic's feeds: two feeds give 1, and eight give 3.
MOST_FOR_KEPT, FOR_MORE, FOR_LESS, FOR_QUIET = 2.5, 3.0, -5.0, 1.2
USUAL_INTEREST = 0.01  # the least spread that is assumed, where a period has too few topics to tell
SOME_LIKENESS, CLEAR_LIKENESS = 0.05, 0.15  # of a topic to one that the user has pointed at
ROWS_AT_ONCE, LONGEST_QUOTE = 1000, 80


class Likeness(NamedTuple):
    """How like a topic is to the nearest of some examples."""

    strength: float  # from 0 to 1
    example: Report | None


def topics_of(period: Period) -> list[Topic]:
    """Return the period's topics, the most important first."""
    if not (reports := period.reports):
        return []
    examples = (period.kept, period.more, period.less)
    sets = (reports, *examples, period.earlier)
    every = vectors.of([report for some in sets for report in some])
    bounds = pairwise(accumulate(map(len, sets), initial=0))
    own, *of_examples, _ = (every[start:end] for start, end in bounds)
    events = grouping.events(reports, own)
    members, ends = np.concatenate(events), np.cumsum([0, *map(len, events)])
    membership = sparse.csr_array((np.ones(len(members), "float32"), members, ends))
    centres = vectors.normalised(membership @ own)
    worths = _worths(reports, own, centres, events)
    interests = _interests(centres, of_examples[0], own)
    likings = (interests - np.median(interests)) / max(interests.std(), USUAL_INTEREST)
    nearest = (_nearest(centres, *pair) for pair in zip(examples, of_examples, strict=True))
    ranked = []
    for event, interest, liking, kept, more, less in zip(
        events, interests, likings, *nearest, strict=True
    ):
        group = [reports[at] for at in sorted(event, key=lambda at: -worths[at])]
        grounds = [*_grounds(period, group), *_tastes(group, liking, kept, more, less)]
        topic = Topic(
            [report.id for report in group],
            len({report.feed_id for report in group}),
            interest=float(interest + 0.1 * (more.strength - less.strength)),
            reasons=[why for _, why in sorted(grounds, key=lambda ground: -abs(ground[0]))],
            score=float(sum(gain for gain, _ in grounds)),
        )
        ranked.append((-topic.score, -topic.interest, -max(r.hours for r in group), topic))
    return [topic for *_, topic in sorted(ranked)]


def _grounds(period: Period, group: list[Report]) -> Iterator[tuple[float, str]]:
    """Yield what a topic gains by its feeds, with the reason."""
    feed_ids = {report.feed_id for report in group}
    if len(feed_ids) > 1:
        yield math.log2(len(feed_ids)), f"{len(feed_ids)} of your feeds report it."
    if days := max(period.quiet_days.get(feed_id, 0) for feed_id in feed_ids):
        yield FOR_QUIET, f"A quiet feed has spoken, after {days:,} days."


def _tastes(
    group: list[Report], liking: float, kept: Likeness, more: Likeness, less: Likeness
) -> Iterator[tuple[float, str]]:
    """Yield what a topic gains or loses by the user's tastes. `liking` is a standard score."""
    if kept.example and liking >= 1.5:
        is_own = any(report.id == kept.example.id for report in group)
        like = f"Like {_quoted(kept.example)}, which you have kept."
        yield (
            min(liking / 2, MOST_FOR_KEPT),
            "You have kept one of its articles." if is_own else like,
        )
    if more.example and more.strength > less.strength:
        yield FOR_MORE * more.strength, f"You asked for more like {_quoted(more.example)}."
    elif less.example:
        yield FOR_LESS * less.strength, f"You asked for less like {_quoted(less.example)}."


def _quoted(report: Report) -> str:
    return f"“{shorten(one_line(report.title or report.text), LONGEST_QUOTE)}”"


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


def _nearest(centres: Vectors, examples: Sequence[Report], theirs: Vectors) -> list[Likeness]:
    """Return each topic's likeness to the nearest example, which has a vector among `theirs`."""
    found = [Likeness(0, None)] * centres.shape[0]
    for start in range(0, len(found) if examples else 0, ROWS_AT_ONCE):
        cosines = (centres[start : start + ROWS_AT_ONCE] @ theirs.T).toarray()
        strengths = (cosines.max(axis=1) - SOME_LIKENESS) / (CLEAR_LIKENESS - SOME_LIKENESS)
        for n in np.flatnonzero(strengths > 0):
            found[start + n] = Likeness(min(float(strengths[n]), 1), examples[cosines[n].argmax()])
    return found

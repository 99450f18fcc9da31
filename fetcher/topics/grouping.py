"""Finding the reports of one event, by average linkage on how alike their words and times are."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from fetcher.topics.vectors import Vectors
from models.base.reports import Report

# The likeness that makes an event. It rises on a busy day, when more pairs are alike by chance.
LEAST_LIKENESS, RISE, CALM_DAY = 0.13, 0.0175, 15
DAY = 24.0  # hours apart, past which likeness fades fast
PLAIN_LIKENESS, PLAIN_FOR = 0.35, 72.0  # what is above this likeness holds for so many hours
NEIGHBOURS, ROWS_AT_ONCE = 20, 100
MOST_AT_ONCE = 1500  # reports that are linked together, which takes the square of it in memory


def events(reports: Sequence[Report], vectors: Vectors) -> list[np.ndarray]:
    """Return the positions of each event's reports. Every report is in exactly one event."""
    pairs = _Pairs(reports, vectors)
    every = np.arange(len(reports))
    return [event for part in _parts(pairs.nearest(), every, 1) for event in _linked(pairs, part)]


class _Pairs:
    """Tells how alike reports are, on a scale where 1 is just enough to be of one event."""

    def __init__(self, reports: Sequence[Report], vectors: Vectors) -> None:
        self._vectors = vectors
        self._hours = np.array([report.hours for report in reports])
        voices = [f"{report.feed_id} {report.site}" for report in reports]
        self._voices = np.unique(voices, return_inverse=True)[1]
        self._stories = np.array([report.story_id or -1 - n for n, report in enumerate(reports)])
        ordered = np.sort(self._hours)
        around = np.diff(np.searchsorted(ordered, self._hours[:, None] + [-DAY, DAY]))[:, 0]
        self._needed = LEAST_LIKENESS + RISE * np.log(np.maximum(around / CALM_DAY, 1))

    def likeness(self, rows: np.ndarray, columns: np.ndarray, cosines: np.ndarray) -> np.ndarray:
        apart = np.abs(self._hours[rows] - self._hours[columns])
        plain = (cosines - PLAIN_LIKENESS) * (apart < PLAIN_FOR)
        found = np.maximum(cosines * np.exp(-np.square(np.square(apart / DAY))), plain)
        found /= (self._needed[rows] + self._needed[columns]) / 2
        # A feed's issues and series are alike too, so two of its own need another to join them.
        found = np.where(self._voices[rows] == self._voices[columns], np.minimum(found, 0.7), found)
        return np.where(self._stories[rows] == self._stories[columns], 1 / LEAST_LIKENESS, found)

    def among(self, part: np.ndarray) -> np.ndarray:
        own = self._vectors[part]
        blocks = np.array_split(part, 1 + len(part) // ROWS_AT_ONCE)
        cosines = ((block, (self._vectors[block] @ own.T).toarray()) for block in blocks)
        return np.vstack([self.likeness(block[:, None], part, found) for block, found in cosines])

    def nearest(self) -> sparse.csr_array:
        """Return the graph that joins each report to the few that are most like it."""
        count, by_word = len(self._hours), self._vectors.T.tocsr()
        first_copy = np.unique(self._stories, return_index=True, return_inverse=True)
        every = np.arange(count)
        edges = [(every, first_copy[1][first_copy[2]], np.full(count, 1 / LEAST_LIKENESS))]
        for start in range(0, count, ROWS_AT_ONCE):
            cosines = (self._vectors[start : start + ROWS_AT_ONCE] @ by_word).tocoo()
            may_do = cosines.data >= LEAST_LIKENESS
            rows, columns = cosines.row[may_do] + start, cosines.col[may_do]
            found = self.likeness(rows, columns, cosines.data[may_do])
            order = np.lexsort((-found, rows))
            place = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
            best = order[place <= NEIGHBOURS]
            edges.append((rows[best], columns[best], found[best]))
        rows, columns, found = map(np.concatenate, zip(*edges, strict=True))
        return sparse.csr_array((found, (rows, columns)), (count, count))


def _parts(graph: sparse.csr_array, members: np.ndarray, least: float) -> Iterator[np.ndarray]:
    """Yield the sets that no event spans. One that is too large is cut at its weakest joins."""
    _, labels = connected_components(graph[members][:, members] >= least, directed=False)
    for part in _by_label(members, labels):
        yield from [part] if len(part) <= MOST_AT_ONCE else _parts(graph, part, least * 1.15)


def _linked(pairs: _Pairs, part: np.ndarray) -> list[np.ndarray]:
    if len(part) <= 2:  # two are a part only if they are alike enough
        return [part]
    farthest = 2 / LEAST_LIKENESS
    distances = farthest - squareform(pairs.among(part), checks=False)
    return _by_label(part, fcluster(linkage(distances, "average"), farthest - 1, "distance"))


def _by_label(members: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(labels, kind="stable")
    return np.split(members[order], np.flatnonzero(np.diff(labels[order])) + 1)

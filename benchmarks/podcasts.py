"""The worker's memory while it fetches twelve podcasts of 22 MB, and after."""

import time
from contextlib import closing, suppress

from benchmarks.rig import corpus
from benchmarks.rig.processes import family, megabytes, stopping
from benchmarks.rig.product import product
from models.database.tables import articles
from tests.support.origin import Origin, item, rss

PODCASTS, BYTES, EPISODES = 12, 22_000_000, 3000
REST_SECONDS, LONGEST_SECONDS = 40, 900


def podcast(number: int, notes: str) -> bytes:
    size = BYTES // EPISODES - 1000
    file = '<enclosure type="audio/mpeg" url="http://127.0.0.1:1/{}/{}.mp3"/>'

    def episode(n: int) -> str:
        start = (number * EPISODES + n) * 997 % (len(notes) - size)
        return item(f"Episode {n}", text=notes[start : start + size], extra=file.format(number, n))

    return rss(*map(episode, range(EPISODES)))


def with_children(pid: int) -> float:
    total = 0.0
    for one in family(pid):
        with suppress(OSError, StopIteration):  # it has ended
            total += megabytes(one)
    return total


def main() -> None:
    notes = "".join(html for _, html in corpus.articles(None))
    with closing(Origin()) as origin, product(None) as ours:
        feeds = [podcast(n, notes) for n in range(PODCASTS)]
        ours.follow([origin.put(f"/{n}", feed) for n, feed in enumerate(feeds)])
        with stopping(ours.start("worker")) as worker:
            started, peak, stored = time.monotonic(), 0.0, 0
            while stored < PODCASTS * EPISODES:
                assert time.monotonic() - started < LONGEST_SECONDS, "articles are missing"
                time.sleep(0.2)
                peak = max(peak, with_children(worker.pid))
                with ours.db.read() as tx:
                    stored = tx.count(articles)
            print(f"{len(feeds[0]) / 1e6:.0f} MB each, in {time.monotonic() - started:.0f} s.")
            time.sleep(REST_SECONDS)
            print(f"Peak {peak:.0f} MB, and {with_children(worker.pid):.0f} MB at rest.")


if __name__ == "__main__":
    main()

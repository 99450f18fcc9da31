"""Grouping and ranking a digest's articles, in a child process."""

from collections.abc import Sequence
from functools import partial

from fetcher import children
from fetcher.http.messages import RequestFlow
from fetcher.jobs.kind import JobFailed, Kind, Save
from models.base.errors import UserError
from models.base.reports import Period, Topic
from models.base.text.characters import one_line, shorten
from models.database import Database
from models.features.digests import periods, summaries
from models.features.digests.topics import MOST_TOP
from models.jobs.queue import Job

LONGEST_HEADLINE = 200


def run(db: Database, job: Job) -> RequestFlow[Save | None]:
    """It makes no request."""
    yield from ()
    if not (span := summaries.span_for(db, job)):
        return None
    try:
        period, left_out = periods.load(db, span)
        topics = children.call(children.TOPICS, "fetcher.topics.ranking:topics_of", period)
    except UserError as error:  # the view's search has taken too long
        raise JobFailed(str(error), is_transient=False) from None
    except children.Died:
        raise JobFailed("Grouping the articles took too much time or memory.") from None
    content = _headlines(period, topics)
    return partial(
        summaries.store_topics, job=job, ranked=topics, headlines=content, left_out=left_out
    )


def _headlines(period: Period, topics: Sequence[Topic]) -> str:
    """Return the first topics as plain text, for a client that knows only a digest's `content`."""
    titles = {report.id: report.title or report.text for report in period.reports}
    paragraphs = [
        "\n".join(
            [shorten(one_line(titles[topic.article_ids[0]]), LONGEST_HEADLINE), *topic.reasons]
        )
        for topic in topics[:MOST_TOP]
    ]
    if rest := sum(len(topic.article_ids) for topic in topics[MOST_TOP:]):
        paragraphs.append(f"And {rest:,} more.")
    return "\n\n".join(paragraphs) or "No articles came in this period."


KIND = Kind(
    run,
    max_tries=2,
    backoff=lambda *_: 2,
    lease=lambda _: 300,
    on_failure=summaries.note_failure,
    asks_publishers=False,
    at_once=2,
    per_user=1,
)

"""Sending a webhook's posts. Each kind of receiver has a module, and all share the retries."""

import json
from datetime import timedelta
from functools import partial

from fetcher.http.messages import RequestFlow
from fetcher.jobs.kind import JobFailed, Kind, Save
from fetcher.jobs.webhooks import people, read_later, signed
from fetcher.jobs.webhooks.attempts import Refused
from fetcher.jobs.webhooks.news import News, news_of
from models.base import telemetry
from models.base.errors import UserError
from models.database import Database
from models.features.webhooks import addresses, posts, webhooks
from models.features.webhooks.addresses import Receiver
from models.features.webhooks.tables import Webhook
from models.jobs.queue import Job

LONGEST_WAIT = 7200


def run(db: Database, job: Job) -> RequestFlow[Save | None]:
    is_test = posts.event_of(json.loads(job.details)) == posts.TEST
    target = webhooks.target(db, job.subject_id)
    if not target or (target.is_off and not is_test):
        return None
    try:
        news = news_of(db, target, job)
    except UserError as error:  # its view's search has taken too long
        raise JobFailed(str(error)) from None
    if news.is_empty:
        return partial(webhooks.end_posts, webhook_id=target.id, job_ids=news.other_jobs)
    origin = f"{target.url.partition(':')[0]}://{addresses.server_of(target.url) or ''}"
    log = partial(telemetry.info, "delivery", webhook=target.id, origin=origin, attempt=job.tries)
    try:
        yield from _send(db, target, news)
    except Refused as refusal:
        log(error=refusal.reason)
        if refusal.status == 410:
            return partial(webhooks.note_gone, target=target)
        wait = None if is_test else min(refusal.wait, LONGEST_WAIT)
        raise JobFailed(refusal.reason, not is_test, wait) from None
    log(error=None)
    return partial(webhooks.note_sent, webhook_id=target.id, job_ids=news.other_jobs)


def _send(db: Database, target: Webhook, news: News) -> RequestFlow[None]:
    match addresses.receiver_of(target.url):
        case Receiver.PROGRAM:
            yield from signed.post(db, target, news)
        case Receiver.READ_LATER:
            yield from read_later.save(db, target.url, news)
        case Receiver.SERVICE:
            people.tell(db, target, news)


KIND = Kind(
    run,
    max_tries=1000,
    backoff=lambda settings, tries: min(
        settings.retry_base_seconds / 60 * 4 ** min(tries - 1, 12), LONGEST_WAIT
    ),
    lease=lambda _: 90,  # a message may wait for three others of its user's, of 15 s each
    give_up_after=timedelta(days=1),
    on_failure=lambda tx, job, reason, _: webhooks.note_result(tx, job.subject_id, reason),
    asks_publishers=False,
    at_once=64,
    per_user=4,
)

"""Queuing the look-ups. The worker stores what it finds with `articles.storage.amend`."""

import heapq
from collections import defaultdict

from models.base import urls
from models.database import Transaction
from models.feature import Feature
from models.jobs import queue
from models.jobs.queue import NewJob
from models.library.marks.delivery import Delivery

PAGES_PER_FETCH = 20


def lookups(tx: Transaction, delivery: Delivery) -> list[NewJob]:
    """The jobs for those of each source's newest articles that have no picture."""
    if not tx.settings.og_images or delivery.cause.brings_history:
        return []
    owner_of = {offer.article_id: offer.user_id for offer in delivery.given}
    by_source, jobs = defaultdict(list), []
    for id_, draft in delivery.stored.items():
        by_source[draft.source_id].append((draft.timeline_at(tx.now), id_))
    for dated in by_source.values():
        for _, id_ in heapq.nlargest(PAGES_PER_FETCH, dated):
            fields = delivery.stored[id_].fields
            if not fields["image_url"] and (url := urls.if_valid(fields["link"])):
                jobs.append(NewJob("page_image", id_, owner_of.get(id_, 0), urls.host_of(url)))
    return jobs


def _queue_lookups(tx: Transaction, delivery: Delivery) -> None:
    """Queue the look-ups, except where the download for the full text will find the picture."""
    downloaded = set[int]().union(*delivery.awaiting_text.values())
    queue.add(tx, [job for job in lookups(tx, delivery) if job.subject_id not in downloaded])


PAGE_IMAGES = Feature(on_deliver=_queue_lookups)

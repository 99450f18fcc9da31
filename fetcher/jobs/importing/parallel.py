"""Cleaning in a child process while the parent writes, since each is half of an import's work."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice

from fetcher import children
from fetcher.jobs.importing import cleaning
from models.base.errors import SetupError, UserError
from models.base.records import AccountRecord
from models.workflows.archive.entries import Entry
from models.workflows.archive.records import Article, Left, Record, SavedPage

ALONE = 1000  # records, which take about as long as starting the process
AT_ONCE, BYTES_AT_ONCE, AHEAD = 100, 2**20, 5
DIED = (
    "The process that cleans the articles has ended, maybe for want of memory."
    " Run the import again: it adds only what is missing."
)


def cleaned(stream: Iterator[Record]) -> Iterator[Record | Entry]:
    """Yield what `cleaning.cleaned` would, in order, also from a stream that breaks off."""
    yield from cleaning.cleaned(islice(stream, ALONE))
    pending = deque[Future[list[Record | Entry]]]()
    batch, size, failure = list[Record](), 0, None
    with ExitStack() as stack:
        stack.callback(children.close, children.IMPORTS)
        caller = stack.enter_context(ThreadPoolExecutor(1))
        try:
            for record in stream:
                batch.append(record)
                size += _size(record)
                if len(batch) >= AT_ONCE or size >= BYTES_AT_ONCE:
                    pending.append(caller.submit(_cleaned_by_child, batch))
                    batch, size = [], 0
                if len(pending) > AHEAD:
                    yield from pending.popleft().result()
        except UserError as error:
            failure = error
        for future in pending:
            yield from future.result()
    yield from cleaning.cleaned(batch)
    if failure:
        raise failure


def _cleaned_by_child(batch: list[Record]) -> list[Record | Entry]:
    try:
        result: list[Record | Entry] = children.call(
            children.IMPORTS, f"{__name__}:_all_cleaned", batch
        )
    except children.Died:
        raise SetupError(DIED) from None
    return result


def _all_cleaned(batch: list[Record]) -> list[Record | Entry]:
    return list(cleaning.cleaned(batch))


def _size(record: Record) -> int:
    if isinstance(record, Left):
        return len(record.rule)
    if isinstance(record, AccountRecord | SavedPage):
        return len(record.model_dump_json())
    return record.size if isinstance(record, Article) else 0

"""An article's `mail` in an archive, and the hooks of newsletters."""

from collections.abc import Iterator, Mapping, Sequence

from models.base.records import Few, Part, Short
from models.database import AnyRow, Database, Transaction
from models.feature import ArticleField, Feature, Restoring
from models.features.mail import contents, mailbox, tables
from models.features.mail.contents import Contents

NO_ROOM = "The pictures of these messages would pass the limit for an account's newsletters."


class ArchivedMail(Part):
    unsubscribe_url: Short | None = None
    pictures: Few[bytes] = []  # noqa: RUF012 (Pydantic copies it)


def _export(db: Database, user_id: int, rows: Sequence[AnyRow]) -> Iterator[ArchivedMail | None]:
    """Pictures are large, so they are read an article at a time."""
    links = contents.unsubscribe_urls(db, user_id, [row.id for row in rows])
    for row in rows:
        shown = contents.pictures_of(db, user_id, row.id) if contents.STAND_IN in row.html else []
        own = ArchivedMail(unsubscribe_url=links.get(row.id), pictures=[p.content for p in shown])
        yield own if own.unsubscribe_url or shown else None


def _restore(
    tx: Transaction, into: Restoring, given: Mapping[int, Contents | None]
) -> Iterator[tuple[int, str]]:
    for id_, brought in given.items():
        if brought and brought.pictures and not contents.has_room(tx, into.user_id):
            yield id_, NO_ROOM
        elif brought:
            contents.add(tx, into.user_id, id_, brought)


MAIL = Feature(
    tables=[
        *(tables.mail_addresses, tables.mailboxes, tables.waiting_messages),
        *(tables.mail_receipts, tables.unsubscribe_links, tables.mail_pictures),
    ],
    on_withdraw=contents.forget,
    purge=mailbox.purge_unclaimed,
    article_field=ArticleField("mail", ArchivedMail, _export, _restore),
    left_out={
        "mail_addresses.source_key": "The next server works it out.",
        "mail_receipts": "It tells what has happened in this server's mailbox.",
    },
)

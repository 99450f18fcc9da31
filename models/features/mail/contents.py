"""What a message brings beside its text: pictures, and a link to unsubscribe.

A stored body names each picture by a stand-in address, which is replaced when it is read.
"""

import re
from base64 import b64encode
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import delete, exists, func, select

from models.base.pictures import Picture
from models.database import Database, Transaction
from models.database.backend import columns_for
from models.database.tables import marks
from models.features.mail.tables import mail_pictures, unsubscribe_links

MOST_PICTURES = 100  # of a message
PICTURE_BYTES_PER_USER = 2**30
MOST_EMBEDDED_BYTES = 20 * 2**20  # in one body, which may show a picture many times
STAND_IN = "https://message.invalid/"
_SOURCE = re.compile(rf' src="{re.escape(STAND_IN)}([0-9a-f]{{64}})"')
# At most one line, with none of the characters that end an address in text.
UNSUBSCRIBE_URL = re.compile(r'(?:https?://|mailto:)[^\s<>"\x00-\x1f\ud800-\udfff]{1,8000}', re.I)
picture, link = mail_pictures.c, unsubscribe_links.c


@dataclass(frozen=True)
class Contents:
    pictures: Sequence[Picture] = ()
    unsubscribe_url: str | None = None


def add(tx: Transaction, user_id: int, article_id: int, contents: Contents) -> None:
    keys = {"article_id": article_id, "user_id": user_id}
    for shown in contents.pictures:
        row = {**keys, **vars(shown), "name": shown.name(), "size": len(shown.content)}
        tx.run(tx.upsert(mail_pictures).values(row).on_conflict_do_nothing())
    if url := contents.unsubscribe_url:
        tx.run(tx.upsert(unsubscribe_links).values(**keys, url=url).on_conflict_do_nothing())


def forget(tx: Transaction, user_id: int, ids: Collection[int]) -> None:
    for table in (mail_pictures, unsubscribe_links):
        tx.run(delete(table).where(tx.of_user(table, user_id, ids)))


def has_room(tx: Transaction, user_id: int) -> bool:
    used = tx.value(select(func.sum(picture.size)).where(picture.user_id == user_id))
    return int(used or 0) < PICTURE_BYTES_PER_USER


def unsubscribe_urls(db: Database, user_id: int, article_ids: Collection[int]) -> dict[int, str]:
    with db.read() as tx:
        theirs = tx.of_user(unsubscribe_links, user_id, article_ids)
        return tx.pairs(select(link.article_id, link.url).where(theirs))


def pictures_of(db: Database, user_id: int, article_id: int) -> list[Picture]:
    theirs = (picture.article_id == article_id, picture.user_id == user_id)
    query = select(*columns_for(Picture, mail_pictures)).where(*theirs).order_by(picture.name)
    return db.all_as(Picture, query)


def for_reader(db: Database, user_id: int, article_id: int, name: str) -> Picture | None:
    """Return a picture of a message that the user has."""
    is_held = exists().where(marks.c.article_id == article_id, marks.c.user_id == user_id)
    theirs = (picture.article_id == article_id, picture.user_id == user_id, picture.name == name)
    with db.read() as tx:
        query = select(*columns_for(Picture, mail_pictures)).where(*theirs, is_held)
        return tx.first_as(Picture, query)


def with_paths(db: Database, article_id: int, body: str) -> str:
    """Point a body's pictures at this server, which shows them only to their owner."""
    return _SOURCE.sub(rf' src="{db.settings.base_path}/pictures/{article_id}/\1"', body)


def embedded(db: Database, user_id: int, article_id: int, body: str) -> str:
    """Put a body's pictures into it, for apps, which load pictures without a token."""
    by_name = {shown.name(): shown for shown in pictures_of(db, user_id, article_id)}
    room = MOST_EMBEDDED_BYTES

    def source(found: re.Match[str]) -> str:
        nonlocal room
        if not (shown := by_name.get(found[1])) or len(shown.content) > room:
            return ""
        room -= len(shown.content)
        return f' src="data:{shown.media_type};base64,{b64encode(shown.content).decode()}"'

    return _SOURCE.sub(source, body)


def without_pictures(body: str) -> str:
    return _SOURCE.sub("", body)

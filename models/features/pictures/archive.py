"""An article's `pictures` in an archive."""

from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy import select

from models.base.pictures import Picture
from models.base.records import Hash, Part
from models.database import Database, Transaction
from models.database.backend import AnyRow
from models.feature import Restoring
from models.features.pictures import kept_pictures, tables

NO_ROOM = "The pictures of these articles would pass this server's limit for kept pictures."
kept, picture = tables.kept_pictures.c, tables.pictures.c


class KeptPicture(Part):
    url_key: Hash
    content: bytes


def export(db: Database, user_id: int, rows: Sequence[AnyRow]) -> Iterator[list[KeptPicture]]:
    """Yield each article's pictures. They are large, so they are read an article at a time."""
    theirs = select(kept.url_key, picture.content).order_by(kept.url_key)
    theirs = theirs.where(kept.user_id == user_id, picture.name == kept.name)
    for row in rows:
        found: Sequence[AnyRow] = ()
        if row.keeps_page:
            with db.read() as tx:
                found = tx.rows(theirs.where(kept.article_id == row.id))
        yield [KeptPicture(url_key=key.hex(), content=content) for key, content in found]


def restore(
    tx: Transaction, into: Restoring, given: Mapping[int, Mapping[bytes, Picture] | None]
) -> Iterator[tuple[int, str]]:
    """Keep imported pictures, which come cleaned and keyed by the hashes of their addresses."""
    for id_, pictures in given.items():
        if not pictures:
            continue
        theirs = select(kept.url_key).where(kept.article_id == id_, kept.user_id == into.user_id)
        if not (missing := pictures.keys() - tx.column(theirs)):
            continue
        size = sum(len(pictures[key].content) for key in missing)
        if size > kept_pictures.room(tx, into.user_id, id_):
            yield id_, NO_ROOM
            continue
        for key in missing:
            kept_pictures.add(tx, into.user_id, id_, key, pictures[key])
        kept_pictures.make_room(tx, into.user_id)

"""A digest's line in an archive. Only those that were written have one."""

from typing import Literal

from pydantic import AwareDatetime, Field
from sqlalchemy import insert, select

from models.base.errors import Conflict
from models.base.records import AccountRecord
from models.base.text.characters import storable
from models.base.times import EPOCH
from models.database import Database
from models.database.tables.job import JobStatus
from models.feature import AccountRecords, Feature, Importing
from models.features.digests.summaries import KEEP_WRITTEN
from models.features.digests.tables import summaries

digest = summaries.c
IS_WRITTEN = digest.status == JobStatus.READY


class Digest(AccountRecord):
    type: Literal["digest"] = "digest"
    created_at: AwareDatetime
    content: str = Field(max_length=1_000_000)
    article_count: int = Field(0, ge=0, lt=2**31)
    is_cut_off: bool = False


def _export(db: Database, user_id: int, _url_of: object) -> list[Digest]:
    query = select(*digest["created_at", "content", "article_count", "is_cut_off"])
    rows = db.rows(query.where(digest.user_id == user_id, IS_WRITTEN).order_by(digest.id))
    return [Digest(**row._asdict()) for row in rows]


def _restore(into: Importing, record: Digest) -> None:
    content, theirs = storable(record.content), digest.user_id == into.user_id
    most = max(KEEP_WRITTEN, into.db.settings.summaries_per_day)
    with into.db.write_for(into.user_id) as tx:
        if tx.count(summaries, theirs, digest.content == content):
            return
        if tx.count(summaries, theirs, IS_WRITTEN) > most:
            raise Conflict("The account has as many digests as are kept.")
        row = record.model_dump(exclude={"type"}) | {"content": content, "status": JobStatus.READY}
        row["created_at"] = max(EPOCH, min(record.created_at, tx.now))
        tx.run(insert(summaries).values(user_id=into.user_id, **row))


DIGESTS = Feature(
    tables=[summaries],
    account_records=AccountRecords(Digest, _export, _restore),
    left_out={"summaries.error": "A digest that has failed is not archived."},
)

"""An article's `notes` in an archive, and the hooks of notes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from pydantic import AwareDatetime, ValidationError

from models.base.errors import BadInput
from models.base.records import MOST_IN_A_LIST, Few, Part, Short
from models.base.times import clamped
from models.database import AnyRow, Database, Transaction
from models.feature import ArticleField, Feature, Restoring
from models.features.notes import notes, tables
from models.system import change_log

NOT_VALID = "A note: its quote and text must be strings, and its time must have a zone."
NO_ROOM = "A note past the limit for an article or an account."


class ArchivedNote(Part):
    quote: Short | None = None
    text: Short | None = None
    created_at: AwareDatetime | None = None


def _export(db: Database, user_id: int, rows: Sequence[AnyRow]) -> Iterator[object]:
    with db.read() as tx:
        found = notes.of_articles(tx, user_id, [row.id for row in rows])
    archived = partial(ArchivedNote.model_validate, from_attributes=True)
    return ([*map(archived, found[row.id])] or None for row in rows)


def _restore(
    tx: Transaction, into: Restoring, given: Mapping[int, Sequence[object] | None]
) -> Iterator[tuple[int, str]]:
    """Add the notes that the articles lack. Merged twins may have more than `addNote` allows."""
    if not (ids := [id_ for id_ in given if given[id_]]):
        return
    room = notes.MOST_OF_A_USER - tx.count(tables.notes, notes.note.user_id == into.user_id)
    rows: list[dict[str, object]] = []
    for id_, present in notes.of_articles(tx, into.user_id, ids).items():
        unmatched = [(note.quote, note.text) for note in present]
        for value in given[id_] or ():
            try:
                note = ArchivedNote.model_validate(value)
                columns = notes.checked(note.quote, note.text)
            except (BadInput, ValidationError) as error:
                yield id_, f"A note: {error}" if isinstance(error, BadInput) else NOT_VALID
                continue
            if (content := (columns["quote"], columns["text"] or "")) in unmatched:
                unmatched.remove(content)
            elif len(rows) < room and len(present) < MOST_IN_A_LIST:
                created_at = clamped(note.created_at or tx.now, tx.now)
                keys = {"user_id": into.user_id, "article_id": id_}
                rows.append({**keys, **columns, "created_at": created_at})
                change_log.note_articles(tx, [(into.user_id, id_)])
            else:
                yield id_, NO_ROOM
    tx.insert_many(tables.notes, rows)


NOTES = Feature(
    tables=[tables.notes],
    keeps=tables.notes,
    searched=tables.notes,
    has=["note"],
    merge_articles=notes.hand_over,
    article_field=ArticleField("notes", Few[object], _export, _restore),
)

"""Writing and listing a user's notes."""

from collections.abc import Collection, Mapping
from datetime import datetime
from itertools import chain

from sqlalchemy import delete, insert, select, update

from models.base.batches import grouped
from models.base.errors import BadInput, Conflict, NotFound
from models.base.paging import Keyset, Page, Window
from models.base.text.characters import storable
from models.database import Database, Transaction, tables
from models.database.tables import users
from models.features.notes.tables import Note as Note
from models.features.notes.tables import notes
from models.library.marks import marks
from models.search.vocabulary import words_of
from models.system import change_log

LONGEST = 10_000  # characters, of a quote and of a text
MOST_OF_AN_ARTICLE, MOST_OF_A_USER = 100, 50_000  # each of the user's searches reads them all
mark, note = tables.marks.c, notes.c


NEWEST_FIRST = Keyset[Note]("notes", (datetime, int), lambda n: (n.created_at, n.id), descends=True)


def checked(quote: str | None, text: str | None) -> dict[str, str | None]:
    """Check a note, and return its columns. White space around the whole text is dropped."""
    given = {"quote": quote, "text": text}
    clean = {
        name: storable(value or "").replace("\r\n", "\n").strip() for name, value in given.items()
    }
    for name, value in clean.items():
        if len(value) > LONGEST:
            raise BadInput(name, f"is {len(value):,} characters long; the limit is {LONGEST:,}.")
    if not any(clean.values()):
        raise BadInput("text", "must not be blank in a note that has no quote.")
    words = words_of(clean.values(), {"has": ["note"]})
    return {"quote": clean["quote"] or None, "text": clean["text"], "words": words}


def add(db: Database, user_id: int, article_id: int, quote: str | None, text: str | None) -> Note:
    """Add a note. If the article has the same one, return that, so a client can safely retry."""
    columns = checked(quote, text)
    with db.write_for(user_id) as tx:
        marks.restore_dropped(tx, user_id, [article_id])
        if not tx.count(tables.marks, mark.article_id == article_id, mark.user_id == user_id):
            raise NotFound("You have no article with this id.", field="articleId")
        theirs = note.user_id == user_id
        present = of_articles(tx, user_id, [article_id])[article_id]
        for earlier in present:
            if (earlier.quote, earlier.text) == (columns["quote"], columns["text"]):
                return earlier
        if len(present) >= MOST_OF_AN_ARTICLE:
            raise Conflict(f"An article can have {MOST_OF_AN_ARTICLE} notes. Remove one first.")
        if tx.count(notes, theirs) >= MOST_OF_A_USER:
            raise Conflict(f"An account can have {MOST_OF_A_USER:,} notes. Remove one first.")
        row = {"user_id": user_id, "article_id": article_id, "created_at": tx.now, **columns}
        change_log.note_articles(tx, [(user_id, article_id)])
        return tx.all_as(Note, insert(notes).values(row).returning(notes))[0]


def _lock(tx: Transaction, user_id: int, note_id: int) -> Note:
    """Find a note that is about to change."""
    tx.lock_rows(users, [user_id])
    theirs = select(notes).where(note.id == note_id, note.user_id == user_id)
    if not (found := tx.first_as(Note, theirs)):
        raise NotFound("You have no note with this id.")
    change_log.note_articles(tx, [(user_id, found.article_id)])
    return found


def rewrite(db: Database, user_id: int, note_id: int, text: str) -> Note:
    with db.write() as tx:
        columns = checked(_lock(tx, user_id, note_id).quote, text)
        changed = update(notes).where(note.id == note_id).values(columns)
        return tx.all_as(Note, changed.returning(notes))[0]


def remove(db: Database, user_id: int, note_id: int) -> None:
    with db.write() as tx:
        article_id = _lock(tx, user_id, note_id).article_id
        tx.run(delete(notes).where(note.id == note_id))
        marks.drop_unkept(tx, user_id, [article_id])


def of_articles(tx: Transaction, user_id: int, ids: Collection[int]) -> dict[int, list[Note]]:
    """The user's notes on each of the articles, oldest first."""
    theirs = select(notes).where(tx.of_user(notes, user_id, ids))
    found = tx.all_as(Note, theirs.order_by(note.created_at, note.id))
    return {id_: [] for id_ in ids} | grouped((row.article_id, row) for row in found)


def page(db: Database, user_id: int, window: Window) -> Page[Note]:
    theirs = select(notes).where(note.user_id == user_id)
    return db.page(Note, theirs, NEWEST_FIRST, window, note.created_at, note.id)


def hand_over(tx: Transaction, user_id: int, heirs: Mapping[int, int]) -> None:
    """Move the notes of articles that are about to go to their twins."""
    moved = chain(*of_articles(tx, user_id, heirs).values())
    tx.update_many(notes, [{"id": old.id, "article_id": heirs[old.article_id]} for old in moved])

"""The topics of which a user has asked for more or less."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import delete, insert, select

from models.base.errors import Conflict, NotFound
from models.base.inputs import check_ids
from models.base.reports import LONGEST_TEXT
from models.base.text.characters import one_line, shorten
from models.database import Database
from models.features.digests import periods
from models.features.digests.tables import TopicPreference as Preference
from models.features.digests.tables import topic_preferences as preferences

MAX_PREFERENCES, MOST_ARTICLES, LONGEST_TITLE = 200, 5, 200
preference = preferences.c


def listed(db: Database, user_id: int) -> list[Preference]:
    theirs = select(preferences).where(preference.user_id == user_id)
    return db.all_as(Preference, theirs.order_by(preference.id.desc()))


def ask(db: Database, user_id: int, article_ids: Sequence[int], wants_more: bool) -> Preference:
    """Note a wish for more or less like these articles, under the first one's title."""
    check_ids("articleIds", article_ids)
    ids = list(article_ids[:MOST_ARTICLES])
    reports = sorted(periods.reports_of(db, user_id, ids), key=lambda report: ids.index(report.id))
    if not reports:
        raise NotFound("You have no article with these ids.")
    first, share = reports[0], LONGEST_TEXT // len(reports)
    text = " ".join(f"{report.title} {report.text}"[:share] for report in reports)
    return add(db, user_id, wants_more, first.title or first.text, text, db.now())


def add(
    db: Database, user_id: int, wants_more: bool, title: str, text: str, created_at: datetime
) -> Preference:
    """Store a preference, in the place of any under the same title."""
    title, text = shorten(one_line(title), LONGEST_TITLE), one_line(text)[:LONGEST_TEXT]
    row = {"wants_more": wants_more, "title": title, "text": text, "created_at": created_at}
    with db.write_for(user_id) as tx:
        tx.run(delete(preferences).where(preference.user_id == user_id, preference.title == title))
        if tx.count(preferences, preference.user_id == user_id) >= MAX_PREFERENCES:
            raise Conflict(f"An account can have {MAX_PREFERENCES} preferences. Remove one first.")
        new = insert(preferences).values(**row, user_id=user_id)
        return tx.all_as(Preference, new.returning(preferences))[0]


def remove(db: Database, user_id: int, preference_id: int) -> None:
    theirs = (preference.id == preference_id, preference.user_id == user_id)
    with db.write_for(user_id) as tx:
        if not tx.run(delete(preferences).where(*theirs)).rowcount:
            raise NotFound("You have no preference with this id.")

from typing import Literal

from models.accounts import users
from models.base.records import AccountRecord
from models.database import Database
from models.feature import AccountRecords, Feature, Importing
from models.features.stories import stories
from models.features.stories.tables import story_keys


class Preferences(AccountRecord):
    type: Literal["preferences"] = "preferences"
    fold_copies: bool = False


def _export(db: Database, user_id: int, _url_of: object) -> list[Preferences]:
    user = users.with_id(db, user_id)
    return [Preferences(fold_copies=bool(user and user.fold_copies))]


def _restore(into: Importing, wanted: Preferences) -> None:
    if user := users.with_id(into.db, into.user_id):
        users.set_folding(into.db, user, wanted.fold_copies)


STORIES = Feature(
    tables=[story_keys],
    on_deliver=stories.on_deliver,
    on_edit=stories.follow_edits,
    on_remove=stories.unindex,
    account_records=AccountRecords(Preferences, _export, _restore),
)

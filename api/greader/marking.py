"""The routes that mark articles."""

from flask import Response

from api.greader import names, parameters, replies
from models.accounts.tokens import Caller
from models.base.batches import batched
from models.base.errors import BadInput
from models.base.inputs import MAX_IDS
from models.database import Database
from models.library.marks import marks, tags


def edit_tag(db: Database, caller: Caller) -> Response:
    """Set marks and tags. Unknown states are skipped, as apps repeat a refused change for ever."""
    ids = names.article_ids()
    changes: dict[str, bool] = {}
    for field, is_added in (("r", False), ("a", True)):
        for state in map(names.state_in, parameters.filled(field)):
            # Ceasing to keep an article unread is not reading it.
            if state in names.MARKS and (is_added or state != "kept-unread"):
                mark, value = names.MARKS[state]
                changes[mark] = value == is_added
    batches = list(batched(ids, MAX_IDS))
    for some in batches if changes else ():
        marks.set_marks(db, caller.user.id, some, changes.get("read"), changes.get("starred"))
    # After the states, so that a refused label costs no mark.
    added, removed = _labels("a"), _labels("r")
    for some in batches if added or removed else ():
        try:
            tags.change(db, caller.user.id, some, added, removed)
        except BadInput as error:
            raise BadInput("a", error.problem) from None
    return replies.ok()


def _labels(field: str) -> list[str]:
    named = filter(None, map(names.label_in, parameters.filled(field)))
    return tags.checked(field, (name for name in named if not name.isspace()))


def mark_all_as_read(db: Database, caller: Caller) -> Response:
    wanted = names.filter_of(db, caller.user.id, parameters.required("s"))
    marks.mark_all_read(db, caller.user.id, wanted, parameters.time("ts"), in_app=True)
    return replies.ok()

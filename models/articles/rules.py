"""Views' actions, and which views the articles that arrive are in."""

import heapq
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import exists, select

from models.articles import full_text, marks, tags
from models.articles.offers import Offer
from models.articles.queries.matching import Matcher, Texts
from models.articles.queries.names import Names
from models.articles.queries.terms import Marked, Tagged, tag_key
from models.base.expressions import Expression
from models.database import Transaction
from models.database.tables import views, webhooks

READ, STARRED = Marked("read"), Marked("starred")
view = views.c
_IN_USE = select(views).where(
    view.mark_read
    | view.star
    | (view.add_tags != "[]")
    | exists().where(webhooks.c.user_id == view.user_id, webhooks.c.view_id == view.id)
)


@dataclass(frozen=True)
class Outcome:
    """For the views that have an action or a webhook."""

    arrived: Mapping[int, Matcher]  # by user
    trees: Mapping[int, Expression]  # by view

    def note_read(self, by_user: Mapping[int, Collection[int]]) -> None:
        for user_id in self.arrived.keys() & by_user.keys():
            self.arrived[user_id].having[READ].update(by_user[user_id])

    def in_view(self, user_id: int, view_id: int) -> set[int]:
        tree = self.trees.get(view_id)
        return self.arrived[user_id].matching(tree) if tree else set()


NO_VIEWS = Outcome({}, {})


def apply(
    tx: Transaction, given: Collection[Offer], words: Callable[[], Mapping[int, str]]
) -> Outcome:
    """To new marks. A user's rules run oldest first, and each sees what those before it did."""
    by_user = defaultdict(list)
    for offer in given:
        by_user[offer.user_id].append(offer)
    theirs = _IN_USE.where(tx.among(view.user_id, by_user)).order_by(view.id)
    if not (rules := tx.rows(theirs) if given else ()):
        return NO_VIEWS
    names = {rule.user_id: Names(tx, rule.user_id) for rule in rules}
    trees = {rule.id: names[rule.user_id].resolve(rule.query) for rule in rules}
    texts = Texts(words(), trees.values())
    arrived = {user_id: Matcher(by_user[user_id], texts) for user_id in names}
    tagged = defaultdict[int, defaultdict[str, set[int]]](lambda: defaultdict(set))
    for rule in rules:
        having = arrived[rule.user_id].having
        if ids := arrived[rule.user_id].matching(trees[rule.id]):
            having[READ] |= ids if rule.mark_read else set()
            having[STARRED] |= ids if rule.star else set()
            for name in json.loads(rule.add_tags):
                having[Tagged(tag_key(name))] |= ids
                tagged[rule.user_id][name] |= ids
    for user_id, one in arrived.items():
        act(tx, user_id, one.having[READ], one.having[STARRED], tagged[user_id])
    return Outcome(arrived, trees)


def act(
    tx: Transaction,
    user_id: int,
    read: Collection[int],
    starred: Collection[int],
    tagged: Mapping[str, Collection[int]],
    *,
    keeps_pages: bool = True,
) -> None:
    """Muting is not reading, so it leaves copies alone. Only the newest stars keep their pages."""
    if read:
        marks.set_read(tx, user_id, read, True)
    if starred and (new := marks.set_starred(tx, user_id, starred, True)) and keeps_pages:
        full_text.want_for_stars(tx, user_id, heapq.nlargest(full_text.NEWEST_AT_ONCE, new))
    tags.add(tx, user_id, tagged)

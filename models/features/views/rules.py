"""Views' actions, and which views the articles that arrive are in.

An article that waits for its full text meets the views twice. On arrival it is in those that match
whatever the text may say, and once the text has come or failed, in the others that match.
"""

import heapq
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import exists, select

from models.articles import indexing
from models.base.expressions import Expression
from models.base.packing import pack_ids
from models.database import Transaction
from models.database.backend import AnyRow, from_row
from models.database.tables import full_texts, views, webhooks
from models.features.full_text import full_text
from models.library.lists.names import Names
from models.library.marks import marks, tags
from models.library.marks.offers import Offer
from models.search.matching import Matcher, Texts
from models.search.terms import Marked, Query, Tagged, tag_key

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


def apply(
    tx: Transaction,
    given: Collection[Offer],
    words: Callable[[], Mapping[int, str]],
    awaiting_text: Mapping[int, Collection[int]],
    news: Collection[int],
) -> Outcome:
    """Apply the rules to new marks. `awaiting_text` is by user, and `news` may raise alerts."""
    by_user = defaultdict(list)
    for offer in given:
        by_user[offer.user_id].append(offer)
    theirs = _IN_USE.where(tx.among(view.user_id, by_user)).order_by(view.id)
    rules = tx.rows(theirs) if given else ()
    trees = _trees(tx, rules)
    texts = Texts(words() if rules else {}, trees.values())
    arrived = {
        user_id: Matcher(by_user[user_id], texts, awaiting_text=awaiting_text.get(user_id, ()))
        for user_id in {rule.user_id for rule in rules}
    }
    matched = _run(tx, rules, outcome := Outcome(arrived, trees))
    waiting = [
        {
            "article_id": id_,
            "user_id": offer.user_id,
            "matched_views": pack_ids(matched[offer.user_id, id_]),
            "is_news": id_ in news,
        }
        for offer in given
        if (id_ := offer.article_id) in awaiting_text.get(offer.user_id, ())
    ]
    tx.update_many(full_texts, waiting)
    return outcome


def apply_late(tx: Transaction, mark: AnyRow, matched_before: Collection[int]) -> Outcome:
    """Apply the rules that have waited for an article's full text."""
    user_id = mark.user_id
    theirs = _IN_USE.where(view.user_id == user_id, ~tx.among(view.id, matched_before))
    if not (rules := tx.rows(theirs.order_by(view.id))):
        return Outcome({}, {})
    trees = _trees(tx, rules)
    matcher = stored_matcher(tx, user_id, [mark], trees.values())
    _run(tx, rules, outcome := Outcome({user_id: matcher}, trees))
    return outcome


def stored_matcher(
    tx: Transaction, user_id: int, rows: Collection[AnyRow], trees: Collection[Expression]
) -> Matcher:
    """A matcher for rows of the user's marks, as they stand."""
    ids = [row.article_id for row in rows]
    texts = Texts(indexing.words_for(tx, user_id, ids), trees)
    matcher = Matcher([from_row(Offer, row) for row in rows], texts)
    matcher.having[READ] = {row.article_id for row in rows if row.read}
    matcher.having[STARRED] = {row.article_id for row in rows if row.starred}
    for id_, names in tags.of_articles(tx, user_id, ids).items():
        for name in names:
            matcher.having[Tagged(tag_key(name))].add(id_)
    return matcher


def _trees(tx: Transaction, rules: Sequence[AnyRow]) -> dict[int, Expression]:
    names = {rule.user_id: Names(tx, rule.user_id) for rule in rules}
    return {
        rule.id: names[rule.user_id].resolve(Query(rule.query, rule.named_feeds)) for rule in rules
    }


def _run(
    tx: Transaction, rules: Sequence[AnyRow], outcome: Outcome
) -> Mapping[tuple[int, int], list[int]]:
    """A user's rules run oldest first, and each sees what those before it did.

    Returns, by user and article, the views that an article is in though it waits for its text.
    """
    effects = {user_id: defaultdict[Expression | str, set[int]](set) for user_id in outcome.arrived}
    matched = defaultdict(list)
    for rule in rules:
        matcher, done = outcome.arrived[rule.user_id], effects[rule.user_id]
        if not (ids := outcome.in_view(rule.user_id, rule.id)):
            continue
        for flag in [READ] * rule.mark_read + [STARRED] * rule.star:
            matcher.having[flag] |= ids
            done[flag] |= ids
        for name in json.loads(rule.add_tags):
            matcher.having[Tagged(tag_key(name))] |= ids
            done[name] |= ids
        for id_ in ids.intersection(matcher.awaiting_text):
            matched[rule.user_id, id_].append(rule.id)
    for user_id, done in effects.items():
        tagged = {name: ids for name, ids in done.items() if isinstance(name, str)}
        act(tx, user_id, done[READ], done[STARRED], tagged)
    return matched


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
        marks.mute(tx, user_id, read)
    if starred and (new := marks.set_starred(tx, user_id, starred, True)) and keeps_pages:
        full_text.want_for_stars(tx, user_id, heapq.nlargest(full_text.NEWEST_AT_ONCE, new))
    tags.add(tx, user_id, tagged)

"""Views' actions, and which views the articles that arrive are in.

An article that waits for its full text meets the views twice. On arrival it is in those that match
whatever the text may say, and once the text has come or failed, in the others that match.
"""

import heapq
import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from sqlalchemy import delete, exists, or_, select

from models.articles import indexing
from models.base.batches import grouped
from models.base.expressions import Expression
from models.base.packing import pack_ids, unpack_ids
from models.database import AnyRow, AnySelect, Transaction, same_article, tables
from models.database.tables.job import JobStatus
from models.feature import features
from models.features.full_text import full_text
from models.features.full_text.tables import full_texts
from models.features.views.tables import views, waiting_articles
from models.library.lists import own_words
from models.library.lists.names import Names
from models.library.lists.scanning import Scanner
from models.library.marks import marks, tags
from models.library.marks.delivery import Cause, Delivery
from models.search.matching import Matcher, Texts
from models.search.terms import Marked, Query, Tagged, tag_key

READ, STARRED = Marked("read"), Marked("starred")
mark, view = tables.marks.c, views.c
waiting = waiting_articles.c
# Of a mark whose user's rules run again when its full text comes.
AWAITS_RULES = exists().where(same_article(waiting_articles, tables.marks)).correlate(tables.marks)


@cache
def _in_use() -> AnySelect:
    """The views that have an action, or that another feature watches."""
    watched = (
        exists().where(table.c.user_id == view.user_id, table.c.view_id == view.id)
        for feature in features()
        if (table := feature.watches_views) is not None
    )
    is_used = or_(view.mark_read, view.star, view.add_tags != "[]", *watched)
    return select(views).where(is_used).order_by(view.id)


@dataclass(frozen=True)
class Outcome:
    """Which of some articles the views in use match."""

    arrived: Mapping[int, Matcher]  # by user
    trees: Mapping[int, Expression]  # by view

    def in_view(self, user_id: int, view_id: int) -> set[int]:
        tree = self.trees.get(view_id)
        return self.arrived[user_id].matching(tree) if tree else set()


def on_deliver(tx: Transaction, delivery: Delivery) -> None:
    """Apply the rules to new marks. An import brings its own marks, which no rule changes."""
    if delivery.cause is Cause.IMPORTED or not delivery.given:
        return
    by_user, awaiting = grouped((o.user_id, o) for o in delivery.given), delivery.awaiting_text
    matched: Mapping[tuple[int, int], list[int]] = {}
    if rules := tx.rows(_in_use().where(tx.among(view.user_id, by_user))):
        trees = _trees(tx, rules)
        texts = Texts(_words(tx, delivery), trees.values())
        arrived = {
            user_id: Matcher(by_user[user_id], texts, Scanner(tx, {}).search)
            for user_id in {rule.user_id for rule in rules}
        }
        for user_id, matcher in arrived.items():
            matcher.awaiting_text = awaiting.get(user_id, ())
            matcher.having[READ].update(delivery.read.get(user_id, ()))
        outcome = Outcome(arrived, trees)
        matched = _run(tx, rules, outcome, delivery.cause.brings_news)
        delivery.in_view = outcome.in_view
    for user_id, ids in awaiting.items():
        _end_wait(tx, user_id, ids)  # of an earlier mark
        row = {"user_id": user_id, "is_news": delivery.cause.brings_news}
        views_of = {id_: pack_ids(matched.get((user_id, id_), [])) for id_ in ids}
        rows = [row | {"article_id": id_, "matched_views": views_of[id_]} for id_ in ids]
        tx.insert_many(waiting_articles, rows)


def _words(tx: Transaction, delivery: Delivery) -> dict[int, str]:
    older = dict.fromkeys({offer.article_id for offer in delivery.given} - delivery.stored.keys())
    return indexing.words_for(tx, older) | {n: draft.words for n, draft in delivery.stored.items()}


def _end_wait(tx: Transaction, user_id: int, ids: Collection[int]) -> Sequence[AnyRow]:
    theirs = delete(waiting_articles).where(tx.of_user(waiting_articles, user_id, ids))
    return tx.rows(theirs.returning(*waiting))


def on_page(tx: Transaction, delivery: Delivery) -> None:
    """Apply the rules that have waited for an article's full text."""
    alerts = {}
    for _, user_id, article_id, _ in delivery.given:
        for wait in _end_wait(tx, user_id, [article_id]):
            unmatched = ~tx.among(view.id, unpack_ids(wait.matched_views))
            rules = tx.rows(_in_use().where(view.user_id == user_id, unmatched))
            theirs = select(tables.marks).where(tx.of_user(tables.marks, user_id, [article_id]))
            if rules and (held := tx.rows(theirs.where(mark.feed_id > 0, ~mark.is_history))):
                trees = _trees(tx, rules)
                matcher = own_words.matcher_for(tx, user_id, held, trees.values())
                _run(tx, rules, outcome := Outcome({user_id: matcher}, trees), wait.is_news)
                if wait.is_news:
                    alerts[user_id] = outcome
    delivery.in_view = lambda user_id, view_id: (
        alerts[user_id].in_view(user_id, view_id) if user_id in alerts else ()
    )


def purge_waits(tx: Transaction) -> None:
    """Forget the waits for pages that are no longer asked for."""
    is_pending = full_texts.c.status == JobStatus.PENDING
    is_asked = exists().where(same_article(full_texts, waiting_articles), is_pending)
    tx.run(delete(waiting_articles).where(~is_asked))


def _trees(tx: Transaction, rules: Sequence[AnyRow]) -> dict[int, Expression]:
    names = {rule.user_id: Names(tx, rule.user_id) for rule in rules}
    return {
        rule.id: names[rule.user_id].resolve(Query(rule.query, rule.named_feeds)) for rule in rules
    }


def _run(
    tx: Transaction, rules: Sequence[AnyRow], outcome: Outcome, is_news: bool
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
        act(tx, user_id, done[READ], done[STARRED], tagged, is_news=is_news)
    return matched


def act(
    tx: Transaction,
    user_id: int,
    read: Collection[int],
    starred: Collection[int],
    tagged: Mapping[str, Collection[int]],
    *,
    keeps_pages: bool = True,
    is_news: bool = False,
) -> None:
    """Mute, star and tag articles for a rule. Only the newest stars keep their pages."""
    if read:
        marks.mute(tx, user_id, read)
    new = marks.set_starred(tx, user_id, starred, True) if starred else []
    if keeps_pages:
        marks.tell_of_stars(tx, user_id, heapq.nlargest(full_text.NEWEST_AT_ONCE, new))
    if is_news:
        marks.announce(tx, user_id, new)
    tags.add(tx, user_id, tagged, is_news=is_news)

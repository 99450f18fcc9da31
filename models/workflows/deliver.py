"""The one way in which articles reach a user, whether by a fetch, a backlog or an import."""

from collections.abc import Mapping, Sequence

from models.articles.drafts import Draft, Row
from models.base.batches import batched
from models.database import Transaction
from models.database.tables import users
from models.feature import features
from models.library.marks import arrivals
from models.library.marks.delivery import Cause, Delivery, Offer
from models.system import change_log

AT_ONCE = 1000  # of a backlog, whose words the features may read into memory


def deliver(
    tx: Transaction,
    offers: Sequence[Offer],
    cause: Cause,
    stored: Mapping[int, Draft] | None = None,
    imported: Mapping[int, Row] | None = None,
) -> None:
    """Give articles to feeds whose users are locked, and tell the features.

    `stored` has the articles that this transaction has stored, even any that nobody is offered.
    `imported` has, by article, the columns with which an imported mark starts.
    """
    tx.assert_rows_locked(users, {offer.user_id for offer in offers})
    given = arrivals.make_marks(tx, offers, imported, cause.brings_news)
    pairs = [(offer.user_id, offer.article_id) for offer in given]
    if cause is Cause.IMPORTED:
        change_log.note_articles(tx, pairs)
    elif cause is not Cause.FOLLOWED:  # clients list a new feed's articles themselves
        change_log.note_arrivals(tx, pairs)
    for part in [given] if stored else batched(given, AT_ONCE):
        delivery = Delivery(cause, part, given, stored or {})
        for feature in features():
            feature.on_deliver(tx, delivery)

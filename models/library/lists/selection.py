"""From a filter to conditions on the marks table, shaped so that the right index is used."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto

from pyroaring import BitMap64
from sqlalchemy import and_, case, exists, false, func, or_, select, true, tuple_

from models.base import expressions, inputs
from models.base.expressions import AllOf, AnyOf, Expression, Not, Phrase, all_of, any_of, leaves
from models.database import AnySelect, Condition, Transaction, time_limits
from models.database.tables import feed_folders, feeds, marks, page_texts, tags
from models.library.feeds import folders
from models.library.lists import own_words, scanning
from models.library.lists.names import Names
from models.search import vocabulary
from models.search.terms import InFeeds, Marked, Pattern, Query, Since, Tagged, tag_key

# Up to this many search hits are sorted by date. With more, it is quicker to walk the timeline.
FEW_HITS = 2000
COMMON = 0.04  # of all articles hold the word
# One request's searches may take so long, and a second more for so many of the user's articles.
SEARCH_SECONDS, ARTICLES_IN_A_SECOND, MANY_ARTICLES = 3, 1000, 50_000
QUICK_SECONDS = 0.25  # searches for plain words need no limit until they have taken this long
PAGE_DOCUMENTS = range(-(2**62), 0)
mark = marks.c


class Scan(Enum):
    """Which articles a query's patterns are tried on, among those that its other terms select."""

    ALL = auto()  # and too many are refused
    NEWEST = auto()  # as many as the limit allows
    NONE = auto()  # the selection then lacks the patterns, and is not folded


@dataclass(frozen=True)
class ArticleFilter:
    ids: Sequence[int] | None = None
    feed_ids: Sequence[int] | None = None
    folder: str | None = None
    read: bool | None = None
    starred: bool | None = None
    search: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    under_folder: str | None = None
    tag: str | None = None
    query: str | None = None
    named_feeds: str | None = None  # which feeds the names in `query` mean, as a view has it
    language: str | None = None  # in which the words of `query` stand for their forms
    fold: bool = False
    has_feed: bool = False
    view_query: Query | None = None
    is_public: bool = False  # leaves out the articles of private feeds
    skips_hidden: bool = False  # leaves out the feeds with `hide_from_unread`, unless it names them

    @property
    def is_all_unread(self) -> bool:
        """Whether it asks for the list of all that is unread, which some feeds are hidden from."""
        rest = replace(self, fold=False, since=None, until=None, language=None)
        return rest == ArticleFilter(read=False)


@dataclass
class Selection:
    user_id: int
    feed_ids: list[int] | None = None  # all are the user's
    article_ids: Sequence[int] | None = None
    starred_only: bool = False
    conditions: list[Condition] = field(default_factory=list)
    # If the conditions may ask the search index for a very common word: those that do not.
    conditions_without_search: list[Condition] | None = None
    is_public: bool = False
    has_pages: bool = False  # whether the user has full texts, which their searches see
    # The articles for which the user's own words, as in a note, hold each phrase.
    with_own: Mapping[Expression, list[int]] = field(default_factory=dict)
    with_pattern: Mapping[Expression, list[int]] = field(default_factory=dict)
    lacks_patterns: bool = False
    untried: BitMap64 = field(default_factory=BitMap64)  # what `Scan.NEWEST` has left out

    def narrow_to(self, ids: Collection[int]) -> None:
        allowed = ids if self.article_ids is None else self.article_ids
        self.article_ids = list(set(ids).intersection(allowed))

    def where(self, tx: Transaction) -> list[Condition]:
        if self.feed_ids is not None and self.article_ids is None and not self.starred_only:
            return [tx.among(mark.feed_id, self.feed_ids), *self.conditions]
        return self.where_by_user(tx)

    def where_by_user(self, tx: Transaction, *, indexed: bool = True) -> list[Condition]:
        """The same marks, read through an index of the user's and never one of a feed's."""
        found = [mark.user_id == self.user_id, *self.conditions]
        if self.article_ids is not None:
            article_id = mark.article_id if indexed else tx.unindexed(mark.article_id)
            found.append(tx.among(article_id, self.article_ids))
        if self.feed_ids is not None:
            found.append(tx.among(tx.unindexed(mark.feed_id), self.feed_ids))
        return found


def tree_of(tx: Transaction, user_id: int, wanted: ArticleFilter) -> Expression:
    """All that the filter asks, but for its lists of IDs, `folder`, `fold` and `has_feed`."""
    names, parts = Names(tx, user_id), list[Expression]()
    for flag, value in (("read", wanted.read), ("starred", wanted.starred)):
        if value is not None:
            parts.append(Marked(flag) if value else Not(Marked(flag)))
    if wanted.since is not None:
        parts.append(Since(wanted.since))
    if wanted.until is not None:
        parts.append(Not(Since(wanted.until)))
    if wanted.under_folder is not None:
        parts.append(InFeeds(names.under(inputs.line("underFolder", wanted.under_folder) or "")))
    if wanted.tag is not None:
        parts.append(Tagged(tag_key(inputs.line("tag", wanted.tag) or "")))
    if wanted.search and not wanted.search.isspace():
        parts.append(vocabulary.read_search(wanted.search))
    if wanted.query and not wanted.query.isspace():
        parts.append(names.resolve(Query(wanted.query, wanted.named_feeds, wanted.language)))
    if wanted.view_query is not None:
        parts.append(names.resolve(wanted.view_query))
    return all_of(*parts)


def selection(
    tx: Transaction,
    user_id: int,
    wanted: ArticleFilter,
    among: Collection[int] | None = None,
    only: Sequence[Condition] = (),
    scan: Scan = Scan.ALL,
) -> Selection:
    """Turn a filter into conditions. `among` narrows it like `ids`, but does not affect folding."""
    inputs.check_ids("ids", wanted.ids or ())
    inputs.check_ids("feedIds", wanted.feed_ids or (), inputs.MAX_FEED_IDS)
    chosen = Selection(user_id, _feed_ids(tx, user_id, wanted), wanted.ids, conditions=[*only])
    # No unread count includes what has outlived its feed.
    if wanted.has_feed or (wanted.read is False and not wanted.starred and wanted.tag is None):
        chosen.conditions.append(tx.unindexed(mark.feed_id).is_not(None))
    if wanted.skips_hidden and wanted.feed_ids is None:
        chosen.conditions.append(func.coalesce(mark.feed_id, 0).not_in(hidden_feeds(user_id)))
    if wanted.is_public:
        chosen.is_public = True
        private = select(feeds.c.id).where(feeds.c.user_id == user_id, feeds.c.is_private)
        of_feed = tx.unindexed(mark.feed_id).in_(private)
        chosen.conditions.append(~case((mark.feed_id.is_(None), mark.is_private), else_=of_feed))
    if among is not None:
        chosen.narrow_to({*among, *with_copies(tx, user_id, among)} if wanted.fold else among)
    tree = tree_of(tx, user_id, wanted)
    patterned = narrow(tx, chosen, tree)
    if patterned and scan is Scan.NONE:
        return replace(chosen, lacks_patterns=True)
    if sought := scanning.patterns_in(tree):
        where, may_stop = chosen.where(tx), scan is Scan.NEWEST
        read, chosen.untried, chosen.with_pattern = scanning.matches(
            tx, where, sought, may_stop=may_stop
        )
        needed = [chosen.with_pattern[part] for part in patterned if isinstance(part, Pattern)]
        chosen.narrow_to(min([read, *needed], key=len))
        chosen.conditions.append(_condition(tx, chosen, all_of(*patterned)))
    if wanted.fold:
        chosen.conditions.append(_is_first_copy(tx, chosen))
        if among is not None:  # the copies were needed only to tell which came first
            chosen.narrow_to(among)
    return chosen


def hidden_feeds(user_id: int) -> AnySelect:
    return select(feeds.c.id).where(feeds.c.user_id == user_id, feeds.c.hide_from_unread)


def _feed_ids(tx: Transaction, user_id: int, wanted: ArticleFilter) -> list[int] | None:
    if wanted.folder is not None:
        feed_id, query = feed_folders.c.feed_id, folders.feeds_in(user_id, wanted.folder)
    elif wanted.feed_ids is not None:
        feed_id = feeds.c.id
        query = select(feed_id).where(tx.unindexed(feeds.c.user_id) == user_id)
    else:
        return None
    if wanted.feed_ids is not None:
        query = query.where(tx.among(feed_id, wanted.feed_ids))
    return tx.column(query)


def narrow(tx: Transaction, chosen: Selection, tree: Expression) -> list[Expression]:
    """Add a query's conditions, and let a term that all articles must meet choose the index.

    Returns the parts that have a pattern, which it leaves out.
    """
    texts, mixed, patterned = [], [], []
    for part in expressions.conjuncts(tree):
        if part == any_of():  # a search without a word
            chosen.narrow_to([])
        elif scanning.patterns_in(part):
            patterned.append(part)
        elif _is_words(part):
            texts.append(part)
        elif any(isinstance(leaf, Phrase) for leaf in leaves(part)):
            mixed.append(part)
        elif isinstance(part, InFeeds):
            allowed = part.ids if chosen.feed_ids is None else chosen.feed_ids
            chosen.feed_ids = list(part.ids.intersection(allowed))
        elif (
            isinstance(part, Tagged)
            and len(few := tx.column(_tagged(chosen, part.key).limit(FEW_HITS))) < FEW_HITS
        ):
            chosen.narrow_to(few)
        else:
            chosen.starred_only |= part == Marked("starred")
            chosen.conditions.append(_condition(tx, chosen, part))
    if (may_be_common := bool(texts or mixed)) or patterned:
        prepare_search(tx, chosen, tree)
    words = expressions.by_subtraction(all_of(*texts))
    if texts and chosen.article_ids is None and not isinstance(words, Not):
        hits = tx.first_hits(tx.having_words(words), FEW_HITS + 1)
        if len(hits) <= FEW_HITS:
            chosen.narrow_to(_articles_of(tx, chosen, hits).union(*chosen.with_own.values()))
            texts = texts if chosen.with_own else []
        else:
            may_be_common = bool(mixed) or len(hits) > COMMON * (max(hits) - min(hits))
    if may_be_common and chosen.article_ids is None:
        chosen.conditions_without_search = [*chosen.conditions]
    if rest := [*mixed, *texts]:
        chosen.conditions.append(_condition(tx, chosen, all_of(*rest)))
    return patterned


def prepare_search(tx: Transaction, chosen: Selection, tree: Expression) -> None:
    """Keep a search's cost in proportion to the user's own articles, though the index has all."""
    with_page = exists().where(mark.user_id == chosen.user_id, mark.page_id.is_not(None))
    chosen.has_pages = tx.value(select(with_page))
    allowance, is_in_a_row = time_limits.timed(tx), expressions.has_words_in_a_row(tree)
    is_slow = is_in_a_row or expressions.has_prefix(tree) or scanning.patterns_in(tree)
    if is_slow or allowance.spent > QUICK_SECONDS:
        theirs = select(mark.article_id).where(mark.user_id == chosen.user_id)
        count = tx.count(theirs.limit(MANY_ARTICLES).subquery())
        allowance.seconds = SEARCH_SECONDS + count / ARTICLES_IN_A_SECOND
        if not count or (count <= FEW_HITS and is_in_a_row):
            chosen.narrow_to(tx.column(theirs))
    chosen.with_own = own_words.holding(tx, chosen.user_id, tree, chosen.is_public)


def _articles_of(tx: Transaction, chosen: Selection, documents: Collection[int]) -> set[int]:
    """The articles that the user sees as one of these documents of the index; see `indexing`."""
    ids = {document for document in documents if document > 0}
    if not chosen.has_pages:
        return ids
    pages = tx.among(page_texts.c.id, [-document for document in documents if document < 0])
    ids.update(tx.column(select(page_texts.c.article_id).where(pages)))
    seen_as = func.coalesce(-mark.page_id, mark.article_id)
    theirs = select(mark.article_id).where(tx.of_user(marks, chosen.user_id, ids))
    return set(tx.column(theirs.where(tx.among(seen_as, documents))))


def _is_words(tree: Expression) -> bool:
    return all(isinstance(leaf, Phrase) for leaf in leaves(tree))


def _tagged(chosen: Selection, key: str) -> AnySelect:
    return select(tags.c.article_id).where(tags.c.user_id == chosen.user_id, tags.c.key == key)


def _condition(tx: Transaction, chosen: Selection, tree: Expression) -> Condition:
    match tree:
        # Written as literals, which is how the planners recognise the partial indexes.
        case Marked(flag):
            return mark[flag] == true()
        case Not(Marked(flag)):
            return mark[flag] == false()
        case Not(part):
            return ~_condition(tx, chosen, part)
        case Since(time):
            return mark.timeline_at >= time
        case InFeeds(ids):
            return tx.among(func.coalesce(mark.feed_id, 0), ids)
        case Pattern():
            return tx.among(tx.unindexed(mark.article_id), chosen.with_pattern[tree])
        case Tagged(key):
            return tx.unindexed(mark.article_id).in_(_tagged(chosen, key))
        case AllOf(parts) | AnyOf(parts) if not chosen.with_own.keys().isdisjoint(leaves(tree)):
            join = and_ if isinstance(tree, AllOf) else or_
            return join(*(_condition(tx, chosen, part) for part in parts))
        case AllOf(parts) | AnyOf(parts) if not _is_words(tree):
            # The words of one level are one question to the index.
            gather, join = (all_of, and_) if isinstance(tree, AllOf) else (any_of, or_)
            texts = [part for part in parts if _is_words(part)]
            rest = [part for part in parts if part not in texts] + [gather(*texts)] * bool(texts)
            return join(*(_condition(tx, chosen, part) for part in rest))
    if isinstance(words := expressions.by_subtraction(tree), Not):
        return _condition(tx, chosen, words)
    if chosen.article_ids == []:
        return false()
    found = tx.is_hit(mark.article_id, words, chosen.article_ids)
    if chosen.has_pages:
        on_page = tx.is_hit(-mark.page_id, words, PAGE_DOCUMENTS)
        found = case((mark.page_id.is_(None), found), else_=on_page)
    if noted := chosen.with_own.get(words):
        return found | tx.among(tx.unindexed(mark.article_id), noted)
    return found


def with_copies(tx: Transaction, user_id: int, ids: Collection[int]) -> list[int]:
    """All members of the stories that these articles are in."""
    theirs = select(mark.story_id).where(mark.user_id == user_id, tx.among(mark.article_id, ids))
    story_ids = set(filter(None, tx.column(theirs)))
    return tx.column(select(mark.article_id).where(in_stories(tx, user_id, story_ids)))


def in_stories(tx: Transaction, user_id: int, story_ids: Collection[int] | None) -> Condition:
    """Select the marks of these stories, or of any. This wording gets the partial index used."""
    found = (mark.user_id == user_id) & mark.story_id.is_not(None)
    return found if story_ids is None else found & tx.among(mark.story_id, story_ids)


def _is_first_copy(tx: Transaction, chosen: Selection) -> Condition:
    """Select each story's first matching copy. A muted copy counts as the last to arrive."""
    copy = marks.alias("earlier")
    first, this = (
        tuple_(row.is_muted, func.coalesce(row.shown_at, row.arrived_at), row.article_id)
        for row in (copy.c, mark)
    )
    # The innermost query has `marks` to itself, so the same conditions now speak of the copy.
    is_chosen = select(mark.article_id).where(
        mark.article_id == copy.c.article_id, *chosen.where_by_user(tx, indexed=False)
    )
    has_earlier = exists().where(
        copy.c.user_id == mark.user_id,
        copy.c.story_id == mark.story_id,
        first < this,
        is_chosen.correlate(copy).exists(),
    )
    return mark.story_id.is_(None) | ~has_earlier.correlate(marks)

"""Gathering copies into stories. Keys are indexed once for all users; a story is one user's."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, islice

from sqlalchemy import delete, select

from models.articles.resemblance import Keys
from models.base.batches import batched, grouped
from models.database import Condition, Transaction, columns_for, tables
from models.database.tables import articles, sources, users
from models.features.stories.comparing import Comparer
from models.features.stories.tables import story_keys
from models.library.lists.selection import in_stories
from models.library.marks import marks
from models.library.marks.delivery import Cause, Delivery, Offer
from models.system import change_log

WITHIN = timedelta(days=7)
MOST_COPIES = 50  # in a story
MOST_COMPARED = 5  # texts, for one article
COMPARED_AT_ONCE = 100  # arrivals, whose texts and their candidates' are in memory together
article, entry, mark = articles.c, story_keys.c, tables.marks.c
Keyed = Mapping[int, tuple[int, Keys]]  # by article: its source and its keys
Candidates = dict[int, dict[int, bool]]  # by article: others, and whether they have its link


def keys_of(tx: Transaction, ids: Collection[int]) -> Keyed:
    query = select(*article["id", "source_id", "story_keys"]).where(tx.among(article.id, ids))
    return {id_: (source_id, Keys.unpacked(keys)) for id_, source_id, keys in tx.rows(query)}


def look_up(tx: Transaction, keyed: Keyed, *, and_index: bool) -> Candidates:
    """The articles of other sources that share a key which neither source repeats."""
    if not (wanted := {key for _, keys in keyed.values() for key in keys.every()}):
        return {}
    found = defaultdict[int, dict[int, tuple[int, bool]]](dict)
    entries = select(story_keys).where(tx.among(entry.key, wanted))
    for key, source_id, id_, is_shared in tx.rows(entries):
        found[key][source_id] = id_, is_shared
    if and_index:
        _index(tx, keyed, found)
    candidates: Candidates = {}
    for id_, (source_id, keys) in keyed.items():
        for key in reversed(keys.every()):  # the link has the last word
            if len(found[key]) > 1 and found[key].get(source_id) == (id_, False):
                others = [n for n, is_shared in found[key].values() if not is_shared and n != id_]
                candidates.setdefault(id_, {}).update(dict.fromkeys(others, key == keys.link))
    return candidates


def _index(tx: Transaction, keyed: Keyed, found: dict[int, dict[int, tuple[int, bool]]]) -> None:
    """Add keys to the index. A row for each key and source keeps look-ups cheap at any size."""
    tx.assert_rows_locked(sources, (source_id for source_id, _ in keyed.values()))
    new, changed = set(), set()
    for id_, (source_id, keys) in keyed.items():
        for key in keys.every():
            if (known := found[key].get(source_id)) is None:
                found[key][source_id] = id_, False
                new.add((key, source_id))
            elif known[0] != id_:
                found[key][source_id] = max(id_, known[0]), True
                changed.add((key, source_id))
    columns = ("key", "source_id", "article_id", "is_shared")
    for write, pairs in ((tx.insert_many, new), (tx.update_many, changed - new)):
        rows = ((key, source_id, *found[key][source_id]) for key, source_id in sorted(pairs))
        write(story_keys, [dict(zip(columns, row, strict=True)) for row in rows])


def unindex(tx: Transaction, ids: Collection[int]) -> None:
    """Take the keys of articles that are about to be deleted out of the index."""
    keys = {key for _, of_article in keys_of(tx, ids).values() for key in of_article.every()}
    tx.run(delete(story_keys).where(tx.among(entry.key, keys), tx.among(entry.article_id, ids)))


@dataclass(slots=True)
class _Member:
    user_id: int
    article_id: int
    feed_id: int | None
    timeline_at: datetime
    read: bool
    is_muted: bool
    story_id: int | None


class _Stories:
    """The marks that some arrivals may be copies of, with the rest of their stories."""

    def __init__(self, tx: Transaction, user_ids: Collection[int], ids: Collection[int]) -> None:
        query = select(*columns_for(_Member, tables.marks))
        theirs = tx.among(tx.unindexed(mark.user_id), user_ids)
        members = tx.all_as(_Member, query.where(theirs, tx.among(mark.article_id, ids)))
        if story_ids := {member.story_id for member in members if member.story_id}:
            rest = query.where(
                tx.among(mark.user_id, {member.user_id for member in members if member.story_id}),
                mark.story_id.is_not(None),
                tx.among(mark.story_id, story_ids),
                ~tx.among(tx.unindexed(mark.article_id), ids),
            )
            members += tx.all_as(_Member, rest)
        self.members = {(member.user_id, member.article_id): member for member in members}
        self._stories = grouped(((m.user_id, m.story_id), m) for m in members if m.story_id)
        self.changed: list[_Member] = []

    def of(self, member: _Member) -> list[_Member]:
        return self._stories[member.user_id, member.story_id] if member.story_id else [member]

    def open_to(self, new: _Member, candidates: Mapping[int, bool]) -> Iterator[_Member]:
        """Yield the candidates whose story has room, spans a week, and lacks this mark's feed."""
        for id_ in sorted(candidates, key=lambda id_: (not candidates[id_], id_)):
            if (other := self.members.get((new.user_id, id_))) is None:
                continue
            if len(story := self.of(other)) < MOST_COPIES and all(
                member.feed_id != new.feed_id
                and abs(member.timeline_at - new.timeline_at) <= WITHIN
                for member in story
            ):
                yield other

    def join(self, new: _Member, other: _Member) -> None:
        story_id = other.story_id or other.article_id
        for member in (other, new):
            if not member.story_id:
                member.story_id = story_id
                self._stories[member.user_id, story_id].append(member)
                self.changed.append(member)


def gather(tx: Transaction, given: Collection[Offer], candidates: Candidates) -> list[Offer]:
    """Put new marks in their stories, and return the marks whose story a person has read."""
    if not (given := [offer for offer in given if candidates.get(offer.article_id)]):
        return []
    ids = {n for offer in given for n in (offer.article_id, *candidates[offer.article_id])}
    stories = _Stories(tx, {offer.user_id for offer in given}, ids)
    arrivals = [stories.members[offer.user_id, offer.article_id] for offer in sorted(given)]
    for some in batched(arrivals, COMPARED_AT_ONCE):
        _join_copies(Comparer(tx), stories, some, candidates)
    names = ("user_id", "article_id", "story_id")
    marks.amend_each(tx, [{n: getattr(copy, n) for n in names} for copy in stories.changed])
    joined = [new for new in arrivals if new.story_id]
    touched = {(new.user_id, new.story_id): new for new in joined}.values()
    change_log.note_articles(
        tx, ((copy.user_id, copy.article_id) for new in touched for copy in stories.of(new))
    )
    return [
        Offer(new.feed_id or 0, new.user_id, new.article_id, new.timeline_at)
        for new in joined
        if any(copy.read and not copy.is_muted for copy in stories.of(new))
    ]


def _join_copies(
    texts: Comparer, stories: _Stories, arrivals: Sequence[_Member], candidates: Candidates
) -> None:
    likely = set[int]()
    for new in arrivals:  # to read them in one statement
        others = islice(stories.open_to(new, candidates[new.article_id]), MOST_COMPARED)
        likely.update(id_ for other in others for id_ in (new.article_id, other.article_id))
    texts.load(likely)
    for new in arrivals:
        has_link = candidates[new.article_id]
        for other in islice(stories.open_to(new, has_link), 0 if new.story_id else MOST_COMPARED):
            if texts.are_copies(new.article_id, other.article_id, has_link[other.article_id]):
                stories.join(new, other)
                break


def on_deliver(tx: Transaction, delivery: Delivery) -> None:
    """Put new marks in stories. The users are locked, so the later of two workers sees both."""
    keyed = {id_: (draft.source_id, draft.keys) for id_, draft in delivery.stored.items()}
    candidates = look_up(tx, keyed, and_index=True)
    if older := {offer.article_id for offer in delivery.given} - keyed.keys():
        candidates |= look_up(tx, keys_of(tx, older), and_index=False)
    of_read_stories = gather(tx, delivery.given, candidates)
    if delivery.cause is not Cause.IMPORTED:
        delivery.read = _read_if_folded(tx, of_read_stories)


def _read_if_folded(tx: Transaction, copies: Collection[Offer]) -> dict[int, list[int]]:
    """Mark copies of read stories read, where their users fold copies. Returns them by user."""
    by_user = grouped((copy.user_id, copy.article_id) for copy in copies)
    folding = select(users.c.id).where(tx.among(users.c.id, by_user), users.c.fold_copies)
    read = {user_id: by_user[user_id] for user_id in (tx.column(folding) if copies else ())}
    for user_id, ids in read.items():
        marks.set_read(tx, user_id, ids, True, is_timed=False)
    return read


def follow_edits(tx: Transaction, ids: Collection[int]) -> None:
    """Split stories where an edit has given a copy news that the other copies lack."""
    held = select(mark.user_id, mark.story_id).where(tx.among(mark.article_id, ids))
    in_a_story = held.where(tx.unindexed(mark.story_id).is_not(None))
    for user_id, story_ids in grouped(tx.rows(in_a_story) if ids else ()).items():
        part_non_copies(tx, in_stories(tx, user_id, story_ids))


def part_non_copies(tx: Transaction, are_members: Condition) -> None:
    """Split these whole stories where their articles are no copies. No mark is read or unread."""
    comparer, rows = Comparer(tx), []
    members = tx.rows(select(*mark["user_id", "story_id", "article_id"]).where(are_members))
    by_story = grouped(((row.user_id, row.story_id), row.article_id) for row in members)
    comparer.load(every := [*chain(*by_story.values())])
    has_link = look_up(tx, keys_of(tx, every), and_index=False)

    def are_copies(first: int, second: int) -> bool:
        return comparer.are_copies(first, second, has_link.get(first, {}).get(second, False))

    for (user_id, _), ids in by_story.items():
        if len(parts := _parts(ids, are_copies)) > 1:
            story_of = {id_: part[0] if part[1:] else None for part in parts for id_ in part}
            rows += [{"user_id": user_id, "article_id": n, "story_id": story_of[n]} for n in ids]
    marks.amend_each(tx, rows)


def _parts(ids: Collection[int], are_copies: Callable[[int, int], bool]) -> list[list[int]]:
    parts: list[list[int]] = []
    for id_ in ids:
        joined = [p for p in parts if any(are_copies(id_, other) for other in p)]
        parts = [*(p for p in parts if p not in joined), sorted([id_, *chain(*joined)])]
    return parts

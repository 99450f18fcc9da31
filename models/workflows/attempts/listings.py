"""Merging the items of fetched documents into what their sources already hold."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from models.articles import storage
from models.articles.drafts import Contents, Draft
from models.articles.identity import edits, stored_fingerprints
from models.articles.identity.across_sources import match_across_sources
from models.articles.identity.fingerprints import Fingerprint, Listing, Stored, unpack_listing
from models.articles.identity.within_source import match_within_source
from models.database import Transaction
from models.database.tables import articles
from models.sources.queue.leases import Lease
from models.workflows.store import store_fetched


@dataclass
class Plan:
    listing: Listing
    new: dict[int, Draft] = field(default_factory=dict)  # by raw hash, oldest first
    edited: dict[int, Draft] = field(default_factory=dict)  # by article ID
    renamed: dict[int, Draft] = field(default_factory=dict)  # by article ID
    matched: dict[int, Draft] = field(default_factory=dict)  # by article ID
    pruned: dict[int, Draft] = field(default_factory=dict)  # by tombstone ID
    refreshed: dict[int, Fingerprint] = field(default_factory=dict)  # of unchanged articles, by ID

    def keep(self, old: Stored, draft: Draft) -> None:
        """Leave an article as it is, but for a new guid or fingerprint."""
        if old.fingerprint.identity != draft.fingerprint.identity:
            self.renamed[old.id] = draft
        elif old.fingerprint != draft.fingerprint:
            self.refreshed[old.id] = draft.fingerprint

    @property
    def already_known(self) -> int:
        return len(set(self.listing.values()) - {0}) - len(self.new)


def plan(
    contents: Contents,
    stored: Sequence[Stored],
    last_listed: Collection[int],
    has_moved: bool = False,
) -> Plan:
    """Decide which of a document's items are new, edited or unchanged. Pure."""
    result = Plan(dict(contents.known))
    # Feeds list the newest first. Read backwards, IDs rise with time and order undated articles.
    fresh = []
    taken = set(contents.known.values())
    ordinals: dict[int, int] = {}
    for known in sorted(stored, key=lambda known: known.fingerprint.ordinal):
        ordinals[known.fingerprint.identity] = known.fingerprint.ordinal

    def numbered(draft: Draft, old: Stored | None) -> Draft:
        now = draft.fingerprint
        if old and old.fingerprint.identity == now.identity:
            ordinal = old.fingerprint.ordinal
        else:
            ordinal = ordinals[now.identity] = ordinals.get(now.identity, -1) + 1
        return draft.numbered(ordinal) if ordinal else draft

    listed = {known.fingerprint.sameness: known.id for known in stored if known.id in taken}
    # The listing proves which article an unchanged item is, whatever an older release hashed.
    for known in stored:
        if known.id in contents.reread and not known.fingerprint.traits.is_current:
            draft = numbered(contents.reread[known.id], known)
            listed[draft.fingerprint.sameness] = known.id
            if known.is_pruned:
                result.pruned[known.id] = draft
            else:
                result.refreshed[known.id] = draft.fingerprint
    for raw_hash, draft in reversed(contents.fresh.items()):
        if twin := listed.get(draft.fingerprint.sameness):
            result.listing[raw_hash] = twin  # the document has this article twice
        else:
            fresh.append((raw_hash, draft))
    prints = [draft.fingerprint for _, draft in fresh]
    matches = match_within_source(prints, stored, taken, last_listed)
    if has_moved:
        spoken_for = {*taken, *(old.id for old in matches.values())}
        free = {old.id: old for old in stored if old.id not in spoken_for}
        rest = [Stored(n, item) for n, item in enumerate(prints) if n not in matches]
        pairs = match_across_sources(rest, list(free.values()))
        matches |= {n: free.pop(old_id) for n, old_id in pairs.items() if old_id in free}
    for position, (raw_hash, draft) in enumerate(fresh):
        draft = numbered(draft, old := matches.get(position))
        if old is None:
            result.new[raw_hash] = draft
            continue
        result.listing[raw_hash] = old.id
        result.matched[old.id] = draft
        if old.is_pruned:
            result.pruned[old.id] = draft
        elif _may_be_edit(draft.fingerprint, old, old.id in last_listed and not has_moved):
            result.edited[old.id] = draft
        else:
            result.keep(old, draft)
    return result


def _may_be_edit(now: Fingerprint, old: Stored, has_item_changed: bool) -> bool:
    """Tell whether the publisher changed an article. An older release's `whole` cannot say."""
    before = old.fingerprint.traits
    if before.is_current:
        return now.traits.whole != before.whole
    return has_item_changed or now.traits[:4] != before[:4]


def merge(
    tx: Transaction,
    documents: Mapping[Lease, Contents],
    retitled: Collection[int],
    moved: Collection[int],
) -> dict[int, Plan]:
    """Store the documents' articles. Returns what was done, by source."""
    listed = {lease.id: set(unpack_listing(lease.listing).values()) for lease in documents}
    earlier = {lease.id: new for lease, new in documents.items() if lease.has_stored}
    changed = {id_: new for id_, new in earlier.items() if new.fresh or new.reread}
    reread = {id_: draft for new in documents.values() for id_, draft in new.reread.items()}
    wanted = {
        id_: [draft.fingerprint for draft in (*new.fresh.values(), *new.reread.values())]
        for id_, new in changed.items()
    }
    missing = [n for id_, new in changed.items() for n in listed[id_] - {*new.known.values()}]
    stored = stored_fingerprints.resembling(tx, wanted, [*reread, *missing])
    for id_ in changed.keys() & moved:  # a new site may have new guids and links for all
        prints = [draft.fingerprint for draft in changed[id_].fresh.values()]
        known = {old.id: old for old in stored.get(id_, ())}
        known |= {old.id: old for old in stored_fingerprints.likely(tx, [id_], prints)}
        stored[id_] = [known[n] for n in sorted(known)]
    plans = {
        lease.id: plan(contents, stored.get(lease.id, ()), listed[lease.id], lease.id in moved)
        for lease, contents in documents.items()
    }
    done = plans.values()
    edited = {id_: draft for result in done for id_, draft in result.edited.items()}
    if unseen := edits.unseen(tx, edited):
        by_id = {old.id: old for of_source in stored.values() for old in of_source}
        for id_ in unseen:
            result = plans[edited.pop(id_).source_id]
            result.keep(by_id[id_], result.edited.pop(id_))

    ids = iter(tx.new_ids(articles, sum(len(result.new) for result in done)))
    for result in done:
        result.listing |= zip(result.new, ids, strict=False)
    left = [n for id_, result in plans.items() for n in listed[id_] - {*result.listing.values()}]
    stored_fingerprints.unlist(tx, left)
    pruned = {id_: draft for result in done for id_, draft in result.pruned.items()}
    stored_fingerprints.relist(tx, {id_: draft.fingerprint for id_, draft in pruned.items()})
    refreshed = {id_: new for result in done for id_, new in result.refreshed.items()}
    stored_fingerprints.refresh(tx, refreshed)
    storage.rename(tx, [pair for result in done for pair in result.renamed.items()])
    matched = {id_: draft for result in done for id_, draft in result.matched.items()}
    storage.complete(tx, reread | matched)
    added = {result.listing[raw]: draft for result in done for raw, draft in result.new.items()}
    first_fetches = {lease.id for lease in documents if not lease.last_success_at}
    store_fetched(tx, added, edited, reread | pruned, first_fetches, retitled)
    return plans

"""Merging the items of fetched documents into what their sources already hold."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from models.articles import storage
from models.articles.drafts import Contents, Draft
from models.articles.identity import fingerprints, stored_fingerprints
from models.articles.identity.across_sources import match_across_sources
from models.articles.identity.fingerprints import Fingerprint, Listing, Stored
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
    renamed: list[tuple[int, Draft]] = field(default_factory=list)
    matched: dict[int, Draft] = field(default_factory=dict)  # by article ID
    pruned: dict[int, Draft] = field(default_factory=dict)  # by tombstone ID
    refreshed: dict[int, Fingerprint] = field(default_factory=dict)  # of unchanged articles, by ID

    @property
    def already_known(self) -> int:
        return len(set(self.listing.values()) - {0}) - len(self.new)


def plan(
    contents: Contents,
    stored: Sequence[Stored],
    last_listed: Collection[int],
    has_moved: bool = False,
) -> Plan:
    result = Plan(dict(contents.known))
    # Feeds list the newest first. Read backwards, IDs rise with time and order undated articles.
    fresh = []
    taken = set(contents.known.values())
    listed = {one.fingerprint.sameness: one.id for one in stored if one.id in taken}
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
    ordinals: dict[int, int] = {}
    for one in sorted(stored, key=lambda one: one.fingerprint.ordinal):
        ordinals[one.fingerprint.identity] = one.fingerprint.ordinal
    for position, (raw_hash, draft) in enumerate(fresh):
        now, old = draft.fingerprint, matches.get(position)
        if old and old.fingerprint.identity == now.identity:
            ordinal = old.fingerprint.ordinal
        else:
            ordinal = ordinals[now.identity] = ordinals.get(now.identity, -1) + 1
        if ordinal:
            draft = replace(draft, fingerprint=replace(now, ordinal=ordinal))
        if old is None:
            result.new[raw_hash] = draft
            continue
        result.listing[raw_hash] = old.id
        result.matched[old.id] = draft
        if old.is_pruned:
            result.pruned[old.id] = draft
        elif now.traits.is_edit_of(old.fingerprint.traits):
            result.edited[old.id] = draft
        elif old.fingerprint.identity != now.identity:
            result.renamed.append((old.id, draft))
        elif old.fingerprint != draft.fingerprint:
            result.refreshed[old.id] = draft.fingerprint
    return result


def merge(
    tx: Transaction,
    documents: Mapping[Lease, Contents],
    retitled: Collection[int],
    moved: Collection[int],
) -> dict[int, Plan]:
    """Store the documents' articles. Returns what was done, by source."""
    listed = {one.id: set(fingerprints.unpack_listing(one.listing).values()) for one in documents}
    changed = {one.id: new for one, new in documents.items() if one.has_stored and new.fresh}
    stored = stored_fingerprints.resembling(
        tx,
        {id_: [draft.fingerprint for draft in new.fresh.values()] for id_, new in changed.items()},
        [n for id_, new in changed.items() for n in listed[id_].difference(new.known.values())],
    )
    for id_ in changed.keys() & moved:  # a new site may have new guids and links for all
        prints = [draft.fingerprint for draft in changed[id_].fresh.values()]
        known = {old.id: old for old in stored.get(id_, ())}
        known |= {old.id: old for old in stored_fingerprints.likely(tx, [id_], prints)}
        stored[id_] = [known[n] for n in sorted(known)]
    plans = {
        one.id: plan(contents, stored.get(one.id, ()), listed[one.id], one.id in moved)
        for one, contents in documents.items()
    }
    done = plans.values()

    ids = iter(tx.new_ids(articles, sum(len(one.new) for one in done)))
    for one in done:
        one.listing |= zip(one.new, ids, strict=False)
    left = [n for id_, one in plans.items() for n in listed[id_].difference(one.listing.values())]
    stored_fingerprints.unlist(tx, left)
    pruned = {id_: draft for one in done for id_, draft in one.pruned.items()}
    stored_fingerprints.relist(tx, {id_: draft.fingerprint for id_, draft in pruned.items()})
    stored_fingerprints.refresh(tx, {n: new for one in done for n, new in one.refreshed.items()})
    reread = {id_: draft for one in documents.values() for id_, draft in one.reread.items()}
    storage.rename(tx, [pair for one in done for pair in one.renamed])
    storage.complete(tx, reread | {id_: new for one in done for id_, new in one.matched.items()})
    store_fetched(
        tx,
        {one.listing[raw_hash]: draft for one in done for raw_hash, draft in one.new.items()},
        {id_: draft for one in done for id_, draft in one.edited.items()},
        reread | pruned,
        first_fetches={one.id for one in documents if not one.last_success_at},
        retitled=retitled,
    )
    return plans

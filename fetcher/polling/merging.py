"""Merging the items of fetched documents into what their sources already hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from fetcher.polling import identity
from fetcher.polling.outcomes import Contents
from models.database import Transaction
from models.polling import fingerprints, ingest, page_lookups
from models.polling.fingerprints import Listing, Stored
from models.polling.ingest import Draft
from models.polling.leases import Lease
from models.sync import deliveries
from models.tables import articles


@dataclass
class Plan:
    listing: Listing
    new: dict[int, Draft] = field(default_factory=dict)  # by digest, oldest first
    edited: dict[int, Draft] = field(default_factory=dict)  # by article ID
    renamed: list[tuple[int, Draft]] = field(default_factory=list)
    pruned: list[Stored] = field(default_factory=list)

    @property
    def already_known(self) -> int:
        return len(set(self.listing.values()) - {0}) - len(self.new)


def plan(contents: Contents, stored: Sequence[Stored]) -> Plan:
    result = Plan(dict(contents.known))
    # Feeds list the newest first. Read backwards, IDs rise with time and order undated articles.
    fresh = []
    taken = set(contents.known.values())
    listed = {identity.sameness(one.fingerprint): one.id for one in stored if one.id in taken}
    for digest, draft in reversed(contents.fresh.items()):
        if twin := listed.get(identity.sameness(draft.fingerprint)):
            result.listing[digest] = twin  # the document has this article twice
        else:
            fresh.append((digest, draft))
    matches = identity.match([draft.fingerprint for _, draft in fresh], stored, taken)
    ordinals: dict[int, int] = {}
    for one in sorted(stored, key=lambda one: one.fingerprint.ordinal):
        ordinals[one.fingerprint.identity] = one.fingerprint.ordinal
    for position, (digest, draft) in enumerate(fresh):
        now, old = draft.fingerprint, matches.get(position)
        if old and old.fingerprint.identity == now.identity:
            ordinal = old.fingerprint.ordinal
        else:
            ordinal = ordinals[now.identity] = ordinals.get(now.identity, -1) + 1
        if ordinal:
            draft = replace(draft, fingerprint=replace(now, ordinal=ordinal))
        if old is None:
            result.new[digest] = draft
            continue
        result.listing[digest] = old.id
        if old.is_pruned:
            result.pruned.append(replace(old, fingerprint=draft.fingerprint))
        elif old.fingerprint.traits.whole != now.traits.whole:
            result.edited[old.id] = draft
        elif old.fingerprint.identity != now.identity:
            result.renamed.append((old.id, draft))
    return result


def merge(tx: Transaction, documents: Mapping[Lease, Contents]) -> dict[int, Plan]:
    """Store the documents' articles. Returns what was done, by source."""
    wanted = {
        lease.id: [draft.fingerprint for draft in contents.fresh.values()]
        for lease, contents in documents.items()
        if lease.has_stored and contents.fresh
    }
    stored = fingerprints.resembling(tx, wanted)
    plans = {one.id: plan(contents, stored.get(one.id, ())) for one, contents in documents.items()}
    done = plans.values()

    ids = iter(tx.new_ids(articles, sum(len(one.new) for one in done)))
    for one in done:
        one.listing |= zip(one.new, ids, strict=False)
    additions = [{one.listing[digest]: draft for digest, draft in one.new.items()} for one in done]
    left = {
        article_id
        for lease in documents
        for article_id in set(fingerprints.unpack_listing(lease.listing).values()).difference(
            plans[lease.id].listing.values()
        )
    }
    fingerprints.unlist(tx, left)
    fingerprints.relist(tx, [tombstone for one in done for tombstone in one.pruned])
    ingest.rename(tx, [pair for one in done for pair in one.renamed])
    ingest.store(
        tx,
        {id_: draft for of_source in additions for id_, draft in of_source.items()},
        {id_: draft for one in done for id_, draft in one.edited.items()},
    )
    # What a source's first success brings is its backlog, and no news.
    pairs = zip(documents, additions, strict=True)
    deliveries.queue(tx, {one.id: list(new) for one, new in pairs if new and one.last_success_at})
    if tx.settings.og_images:
        page_lookups.queue(tx, additions)
    return plans

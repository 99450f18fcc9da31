"""Matching the articles that a user imports with the articles that the user has. Pure."""

from collections.abc import Sequence

from models.articles.identity.across_sources import match_across_sources
from models.articles.identity.fingerprints import Fingerprint, Stored
from models.base.batches import grouped


def match_imported(
    prints: Sequence[Fingerprint], held: Sequence[Stored], first_id: int | None
) -> dict[int, int]:
    """Map positions in `prints` to the IDs of the held articles that they stand for.

    Articles from `first_id` on came with this same import, which has listed them as different.
    """
    fetched = [known for known in held if not known.is_imported]
    incoming = [Stored(n, new, is_imported=True) for n, new in enumerate(prints)]
    # Asked from the fetched side too, so that a fetched article never stands for several imported.
    found = {n: id_ for id_, n in match_across_sources(fetched, incoming).items()}
    agreed = match_across_sources(incoming, fetched)
    found |= {n: id_ for n, id_ in agreed.items() if n in found}
    # FreshRSS lists a starred article twice, and only a single listing has been matched.
    twin_of = {prints[n].sameness: id_ for n, id_ in found.items()}
    found = {n: twin_of[new.sameness] for n, new in enumerate(prints) if new.sameness in twin_of}
    alike = grouped((known.fingerprint.traits[:3], known) for known in held if known.is_imported)
    for n, new in enumerate(prints):
        for known in alike[new.traits[:3]]:
            old = known.fingerprint
            if (old.identity, old.traits.text) == (new.identity, new.traits.text):
                found[n] = known.id
                break
            lacks_guid = new.traits.link in (old.identity, new.identity)
            is_earlier = first_id is None or known.id < first_id
            if is_earlier and (old.identity == new.identity or lacks_guid):
                found[n] = known.id
    return found

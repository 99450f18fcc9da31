"""Which of the articles that a user has are the same as those that they import. Pure."""

from collections import defaultdict
from collections.abc import Sequence

from models.articles.identity.across_sources import match_across_sources
from models.articles.identity.fingerprints import Fingerprint, Stored


def match_imported(
    prints: Sequence[Fingerprint], held: Sequence[Stored], first_id: int | None
) -> dict[int, int]:
    """By position. Those from `first_id` on are of this import, which has listed them apart."""
    fetched = [one for one in held if not one.fingerprint.traits.is_imported]
    these = [Stored(n, one) for n, one in enumerate(prints)]
    # Asked from the fetched side too, so that one of those never stands for several of these.
    found = {n: id_ for id_, n in match_across_sources(fetched, these).items()}
    agreed = match_across_sources(these, fetched)
    found |= {n: id_ for n, id_ in agreed.items() if n in found}
    # FreshRSS lists a starred article twice, and only one of the two has been matched.
    twin_of = {prints[n].sameness: id_ for n, id_ in found.items()}
    found = {n: twin_of[new.sameness] for n, new in enumerate(prints) if new.sameness in twin_of}
    alike = defaultdict(list)
    for one in held:
        if one.fingerprint.traits.is_imported:
            alike[one.fingerprint.traits[:3]].append(one)
    for n, new in enumerate(prints):
        for one in alike[new.traits[:3]]:
            old = one.fingerprint
            if (old.identity, old.traits.text) == (new.identity, new.traits.text):
                found[n] = one.id
                break
            lacks_guid = new.traits.link in (old.identity, new.identity)
            is_earlier = first_id is None or one.id < first_id
            if is_earlier and (old.identity == new.identity or lacks_guid):
                found[n] = one.id
    return found

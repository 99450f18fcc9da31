"""Which of its source's stored articles an item is. Pure; docs/feeds.md gives the rules."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence

from models.articles.identity.fingerprints import Fingerprint, Stored, Traits
from models.base.batches import grouped

MOST_ALIKE = 50  # with old title and date, that an item is compared with


def match_within_source(
    items: Sequence[Fingerprint],
    stored: Sequence[Stored],
    taken: Collection[int],
    last_listed: Collection[int],
) -> dict[int, Stored]:
    """Map the positions of items to the stored articles that they stand for.

    `taken` are the IDs of articles that other, unchanged items of the same document stand for,
    and `last_listed` the IDs of the document before.
    """
    families = grouped((old.fingerprint.identity, old) for old in stored)
    kin: defaultdict[int, dict[int, Traits]] = defaultdict(dict)
    for position, item in enumerate(items):
        kin[item.identity][position] = item.traits

    matches: dict[int, Stored] = {}
    for identity, group in kin.items():
        if family := families.get(identity):
            matches |= _match_family(group, family, taken)

    # A new guid on an article whose old guid has left the document.
    spoken_for = {*taken, *(old.id for old in matches.values())}
    free = (old for old in stored if old.id not in spoken_for)
    departed = grouped((old.fingerprint.likeness, old) for old in free)
    for position, item in enumerate(items):
        if position not in matches and item.likeness and departed[item.likeness]:
            alike = departed[item.likeness]
            same_text = (old for old in alike if old.fingerprint.traits.text == item.traits.text)
            matches[position] = next(same_text, alike[-1])
            alike.remove(matches[position])

    # A new guid or link on an article that has left the document this very time.
    spoken_for.update(old.id for old in matches.values())
    free = (old for old in stored if old.id in last_listed and old.id not in spoken_for)
    just_left = grouped((old.fingerprint.traits[1:3], old) for old in free)  # by title and date
    for position, item in enumerate(items):
        alike = [] if position in matches else just_left[item.traits.title, item.traits.date]
        if same := next((old for old in alike[:MOST_ALIKE] if _says_the_same(item, old)), None):
            matches[position] = same
            alike.remove(same)
    return matches


def _says_the_same(item: Fingerprint, stored: Stored) -> bool:
    """Compare articles of equal title and date. Undated, equal text may be a recurring notice."""
    new, old = item.traits, stored.fingerprint.traits
    if new.audio and new.audio == old.audio:
        return bool(new.date) or new.text == old.text
    # The tombstones of 1.0.0 cannot tell an episode's text from its file.
    is_old_episode = stored.is_pruned and new.audio and new.title and not old.audio
    return bool(new.date and (is_old_episode or (new.prose and new.prose == old.prose)))


def _are_unrelated(first: Traits, second: Traits) -> bool:
    """Tell whether link, title and date all differ. The text stands in for a part both lack."""
    pairs = [(a, b) for a, b in zip(first[:4], second[:4], strict=True) if a or b][:3]
    return len(pairs) == 3 and all(a != b for a, b in pairs)


def _match_family(
    group: dict[int, Traits], family: list[Stored], taken: Collection[int]
) -> dict[int, Stored]:
    # A guid that a site has given out again stands for the last article to have had it.
    *earlier, last = (old.fingerprint.traits for old in family)
    if len(group) == 1 and all(_are_unrelated(old, last) for old in earlier):
        [(position, item)] = group.items()
        if all(_are_unrelated(old, item) for old in earlier):
            is_new = family[-1].id in taken or _are_unrelated(item, last)
            return {} if is_new else {position: family[-1]}

    # The identity is shared, so it says nothing. Go by the parts, from strong evidence to weak.
    # A link, title or date that several members have says nothing either.
    members = ([*group.values()], [old.fingerprint.traits for old in family])
    links, titles, dates = (
        {value for side in members for value, n in Counter(t[part] for t in side).items() if n > 1}
        for part in map(Traits._fields.index, ("link", "title", "date"))
    )
    evidence: list[Callable[[Traits], Hashable]] = [
        lambda t: t[:4],
        lambda t: t.title and t.date and (t.link, t.title, t.date),
        lambda t: t.link not in links and t.link,
        lambda t: t.text and t.date and (t.text, t.date),
        lambda t: t.title and t.title not in titles and t.text and (t.title, t.text),
        lambda t: not t.date and t.title and t.title not in titles and (t.link, t.title),
        lambda t: not t.title and t.date and t.date not in dates and (t.link, t.date),
    ]
    free = {old.id: old for old in family if old.id not in taken}
    matches = {}
    for key_of in evidence:
        by_key = {key_of(old.fingerprint.traits): old for old in free.values()}
        for position, traits in group.items():
            if position not in matches and (key := key_of(traits)) and key in by_key:
                matches[position] = by_key.pop(key)
                del free[matches[position].id]
    return matches

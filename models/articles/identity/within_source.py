"""Which of its source's stored articles an item is. Pure; docs/feeds.md gives the rules."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence

from models.articles.identity.fingerprints import Fingerprint, Stored, Traits

MOST_ALIKE = 50  # with one title and date, that an item is compared with


def match_within_source(
    items: Sequence[Fingerprint],
    stored: Sequence[Stored],
    taken: Collection[int],
    last_listed: Collection[int],
) -> dict[int, Stored]:
    """The stored article of each item that has one, by the item's position.

    `taken` are the IDs of articles that other, unchanged items of the same document stand for,
    and `last_listed` those of the document before.
    """
    families: defaultdict[int, list[Stored]] = defaultdict(list)
    for one in stored:
        families[one.fingerprint.identity].append(one)
    kin: defaultdict[int, dict[int, Traits]] = defaultdict(dict)
    for position, item in enumerate(items):
        kin[item.identity][position] = item.traits

    matches: dict[int, Stored] = {}
    for identity, group in kin.items():
        if family := families.get(identity):
            matches |= _match_family(group, family, taken)

    # A new guid on an article whose old one has left the document.
    spoken_for = {*taken, *(one.id for one in matches.values())}
    departed = defaultdict(list)
    for one in stored:
        if one.id not in spoken_for and one.fingerprint.likeness is not None:
            departed[one.fingerprint.likeness].append(one)
    for position, item in enumerate(items):
        if position not in matches and item.likeness and departed[item.likeness]:
            alike = departed[item.likeness]
            same_text = (one for one in alike if one.fingerprint.traits.text == item.traits.text)
            matches[position] = next(same_text, alike[-1])
            alike.remove(matches[position])

    # A new guid or link on an article that has left the document this very time.
    spoken_for.update(one.id for one in matches.values())
    just_left = defaultdict(list)
    for one in stored:
        if one.id in last_listed and one.id not in spoken_for:
            just_left[one.fingerprint.traits.title, one.fingerprint.traits.date].append(one)
    for position, item in enumerate(items):
        alike = [] if position in matches else just_left[item.traits.title, item.traits.date]
        if same := next((one for one in alike[:MOST_ALIKE] if _says_the_same(item, one)), None):
            matches[position] = same
            alike.remove(same)
    return matches


def _says_the_same(item: Fingerprint, stored: Stored) -> bool:
    """Of two with one title and date. Without a date, equal text may be a recurring notice."""
    new, old = item.traits, stored.fingerprint.traits
    if new.audio and new.audio == old.audio:
        return bool(new.date) or new.text == old.text
    # The tombstones of 1.0.0 cannot tell an episode's text from its file.
    is_old_episode = stored.is_pruned and new.audio and new.title and not old.audio
    return bool(new.date and (is_old_episode or (new.prose and new.prose == old.prose)))


def _are_unrelated(one: Traits, other: Traits) -> bool:
    """Link, title and date all differ. The text stands in for one of them that both lack."""
    pairs = [(a, b) for a, b in zip(one[:4], other[:4], strict=True) if a or b][:3]
    return len(pairs) == 3 and all(a != b for a, b in pairs)


def _match_family(
    group: dict[int, Traits], family: list[Stored], taken: Collection[int]
) -> dict[int, Stored]:
    # A guid that a site has given out again stands for the last article to have had it.
    *earlier, last = (one.fingerprint.traits for one in family)
    if len(group) == 1 and all(_are_unrelated(one, last) for one in earlier):
        [(position, item)] = group.items()
        if all(_are_unrelated(one, item) for one in earlier):
            is_new = family[-1].id in taken or _are_unrelated(item, last)
            return {} if is_new else {position: family[-1]}

    # The identity is shared, so it says nothing. Go by the parts, from strong evidence to weak.
    # A link or title that several members have says nothing either.
    members = ([*group.values()], [one.fingerprint.traits for one in family])
    links, titles = (
        {value for side in members for value, n in Counter(t[part] for t in side).items() if n > 1}
        for part in (0, 1)
    )
    evidence: list[Callable[[Traits], Hashable]] = [
        lambda t: t[:4],
        lambda t: t.title and t.date and (t.link, t.title, t.date),
        lambda t: t.link not in links and t.link,
        lambda t: t.text and t.date and (t.text, t.date),
        lambda t: t.title and t.title not in titles and t.text and (t.title, t.text),
        lambda t: not t.date and t.title and t.title not in titles and (t.link, t.title),
    ]
    free = {one.id: one for one in family if one.id not in taken}
    matches = {}
    for key_of in evidence:
        by_key = {key_of(one.fingerprint.traits): one for one in free.values()}
        for position, traits in group.items():
            if position not in matches and (key := key_of(traits)) and key in by_key:
                matches[position] = by_key.pop(key)
                del free[matches[position].id]
    return matches

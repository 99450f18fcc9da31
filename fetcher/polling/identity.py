"""Which stored article, if any, an item is. Pure; docs/feeds.md gives the rules in words.

The hashes are stored, so a change to what goes into them needs a migration.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from hashlib import sha256

from fetcher.parsing import Article, improvements
from fetcher.parsing.articles import Versions
from models.articles.fingerprints import Fingerprint, Stored, Traits
from models.base.urls import TRACKING

MOST_ALIKE = 50  # with one title and date, that an item is compared with
WEB_SCHEME = re.compile(r"https?://", re.IGNORECASE)
AROUND_FILE = re.compile(r"^https?://|[?#].*", re.IGNORECASE)


def _hash(*parts: str | None) -> int:
    text = "\0".join(part or "" for part in parts)
    return int.from_bytes(sha256(text.encode()).digest()[:8], "big", signed=True)


def _trait(text: str | None) -> int:
    return _hash(text) if text else 0


def plain_link(link: str) -> str:
    """Without the scheme and the tracking parameters."""
    rest, _, fragment = WEB_SCHEME.sub("", link, count=1).partition("#")
    path, _, query = rest.partition("?")
    query = "&".join(pair for pair in query.split("&") if pair and not TRACKING.match(pair))
    fragment = "" if TRACKING.match(fragment) else fragment
    return path + (query and f"?{query}") + (fragment and f"#{fragment}")


def fingerprint(versions: Versions) -> Fingerprint:
    """Goes by the basic cleaning, so that a better one leaves stored articles recognisable."""
    article = versions.basic
    link = article.link and plain_link(article.link)
    guid = article.guid
    if guid and WEB_SCHEME.match(guid):
        guid = plain_link(guid)
    date = article.published_at.isoformat() if article.published_at else None
    # Episodes and comics may have nothing but their file to tell them apart.
    audio = article.audio_url and plain_link(article.audio_url)
    prose = article.content or article.html or article.image_url or ""
    text = _trait(prose + (audio or ""))
    if guid or link:
        identity = _hash(guid or link)
    elif article.title:
        identity = _hash("title", article.title, date)
    else:
        identity = text
    likeness = None
    if link and article.title and date:
        likeness = _hash(link, article.title, date)
    elif link and text:
        likeness = _hash(link, article.title, date, str(text))
    whole = _whole(article)
    shown = (whole if versions.shown is article else _whole(versions.shown)) & ~0xFF
    file = _trait(audio and AROUND_FILE.sub("", audio))
    parts = (_trait(link), _trait(article.title), _trait(date), text, whole)
    traits = Traits(*parts, _trait(prose) if file else text, file, shown | improvements.VERSION)
    return Fingerprint(identity, likeness, traits)


def _whole(article: Article) -> int:
    addresses = (article.link, article.audio_url, article.comment_link)
    link, audio, comments = (each and plain_link(each) for each in addresses)
    date = article.published_at.isoformat() if article.published_at else None
    return _hash(
        *(link, article.title, date, article.author, article.description, article.html),
        *(article.image_url, audio, comments),
    )


def match(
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

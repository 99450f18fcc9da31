"""What the names in `feed:` terms stand for: feeds of that title, or those a view has noted."""

import json
from collections.abc import Iterable, Mapping

from models.search.vocabulary import name_key

# A feed's ID. A feed that the user does not follow is known by the hash of its URL, in hexadecimal.
Meant = int | str
NamedFeeds = dict[str, list[Meant]]  # by `key_of` a name, and then its earlier names


def read(stored: str | None) -> NamedFeeds:
    return json.loads(stored) if stored else {}


def key_of(name: str) -> str:
    return name_key(name) + "*" * name.endswith("*")


def followed(meant: Iterable[Meant]) -> list[int]:
    return [entry for entry in meant if isinstance(entry, int)]


def titled(name: str, title_keys: Mapping[int, str]) -> list[int]:
    """The feeds of that title, else those with these words in theirs."""
    key = name_key(name)
    if name.endswith("*"):
        return [id_ for id_, title in title_keys.items() if f" {key}" in f" {title}"]
    exact = [id_ for id_, title in title_keys.items() if title == key]
    return exact or [id_ for id_, title in title_keys.items() if f" {key} " in f" {title} "]

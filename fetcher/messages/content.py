"""What passes between the worker and the process that sends messages. All text is plain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fetcher.http.addresses import Network


@dataclass(frozen=True)
class Entry:
    """An article, or a digest's topic under its best article."""

    headline: str
    feed: str
    link: str | None
    line: str = ""
    others: Sequence["Entry"] = ()  # further reports of the topic
    note: str = ""  # why the topic is here


@dataclass(frozen=True)
class Section:
    heading: str
    entries: Sequence[Entry]
    more: int = 0  # articles that it does not list


@dataclass(frozen=True)
class Message:
    title: str
    sections: Sequence[Section]
    link: str | None = None  # to where all of it can be read


@dataclass(frozen=True)
class Rules:
    """Where a message may go, and for how many seconds."""

    allowed_networks: Sequence[Network]
    blocked_domains: frozenset[str]
    proxy_url: str | None
    timeout: float


@dataclass(frozen=True)
class Trouble:
    """Why a message was not sent, with none of its address's secrets."""

    code: Literal["BLOCKED", "HTTP", "NETWORK", "PRIVATE_ADDRESS", "SERVICE", "TIMEOUT"]
    # The blocked domain, the reply's Retry-After, or the rest of a sentence about the service.
    words: str = ""
    status: int = 0

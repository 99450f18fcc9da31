"""Work that needs the web is written as a request flow: a generator that yields each request, and
is sent the reply or thrown the failure. It sends nothing itself, so whoever runs it can put it
aside, holding no thread, until its next host is free.
"""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeVar

from requests.cookies import RequestsCookieJar

from models.database.tables.source import FetchErrorCode

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Request:
    url: str  # canonical; any userinfo becomes Basic authentication
    headers: Mapping[str, str]
    timeout: float
    max_bytes: int
    start_is_enough: bool = False  # a longer body is cut, not refused
    cookies: RequestsCookieJar | None = None
    body: bytes | None = None  # makes it a POST
    is_for_model: bool = False  # the operator's own endpoint, which the address guard lets pass


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # in any letter case
    body: bytes = b""
    seconds: float = 0
    cookies: RequestsCookieJar = field(default_factory=RequestsCookieJar)

    @property
    def is_busy(self) -> bool:
        """The server cannot answer now, and may later."""
        return self.status >= 500 or self.status == 429

    @property
    def content_type(self) -> str:
        return self.headers.get("Content-Type", "")


class FailureKind(Enum):
    """What a failure says about the next try."""

    TRANSIENT = auto()  # may well work later
    THROTTLED = auto()  # the site works, and wants us to wait
    PERMANENT = auto()  # unlikely to work until someone changes something
    GONE = auto()
    BLOCKED = auto()
    CRASHED = auto()  # the worker died while it tried this out of quarantine


@dataclass(eq=False)
class Failure(Exception):
    code: FetchErrorCode
    kind: FailureKind
    message: str  # what happened and what to do; it names a host at most, never a URL
    http_status: int | None = None
    retry_after: float | None = None


RequestFlow = Generator[Request, Reply, T]

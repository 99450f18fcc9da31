"""Work that needs the web is written as a request flow: a generator that yields each request, and
is sent the reply or thrown the failure. It sends nothing itself, so whoever runs it can put it
aside, holding no thread, until its next host is free.
"""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from requests.cookies import RequestsCookieJar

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


RequestFlow = Generator[Request, Reply, T]

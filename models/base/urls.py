"""One spelling for each URL, and the forms of it that are safe to show."""

import hashlib
import re
import socket
import unicodedata
from ipaddress import IPv6Address
from urllib.parse import SplitResult, quote, unquote, urlsplit, urlunsplit

import idna

from models.base.errors import BadInput

MAX_URL = 2048
MASK = "***"
DEFAULT_PORTS = {"http": 80, "https": 443}
# "example.com:8080/feed" and "name:secret@example.com" start like a scheme, and are none.
SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))(?![^/]*@)", re.IGNORECASE)
FEED_SCHEME = re.compile(r"^feed:(?://)?(?=https?:)|^(feed:)(?=//)", re.IGNORECASE)
HOST_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
ESCAPE = re.compile(r"%([0-9a-fA-F]{2})?")
UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
# Parameters that name a visit, not a page. Stored hashes of articles depend on this list.
TRACKING = re.compile(
    r"(?:utm_\w*|mtm_\w+|pk_(?:campaign|kwd|keyword|source|medium|content)|mc_[ce]id|ns_\w+"
    r"|at_(?:medium|campaign\w*|custom\d)|(?:fb|g|d|ms|tw|tt|y)clid|[gw]braid|igshid|mkt_tok|_ga|_gl"
    r"|_hs(?:enc|mi)|oly_(?:anon|enc)_id|vero_(?:id|conv)|ref_src|xtor|wt[._](?:mc|zmc)\w*|cmpid"
    r"|ncid|phpsessid|jsessionid)(?:=|$)",
    re.IGNORECASE,
)


def normalise(typed: str, field: str = "url") -> str:
    """The URL that a person means by what they typed."""
    text = FEED_SCHEME.sub(lambda found: "http:" if found[1] else "", typed.strip())
    if not text:
        raise BadInput(field, "must not be blank.")
    if text.lower().startswith("mailto:"):
        raise BadInput(field, "must start with http:// or https://.")
    if not SCHEME.match(text):
        text = "https://" + text.removeprefix("//")
    try:
        return canonical(text)
    except ValueError as error:
        raise BadInput(field, f"{error}.") from None


def canonical(url: str) -> str:
    """An absolute URL in its one spelling. A ValueError completes the sentence "The URL ..."."""
    too_long = ValueError(f"is too long; the limit is {MAX_URL:,} characters")
    if len(url) > MAX_URL:
        raise too_long
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", url):
        raise ValueError("holds a control character")
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise ValueError("has a malformed host or port") from None
    if parts.scheme not in DEFAULT_PORTS:
        raise ValueError("must start with http:// or https://")
    host = canonical_host(parts.hostname or "")
    netloc = f"[{host}]" if ":" in host else host
    if port not in (None, DEFAULT_PORTS[parts.scheme]):
        netloc += f":{port}"
    if userinfo := parts.netloc.rpartition("@")[0]:
        netloc = f"{_escaped(userinfo, ':')}@{netloc}"
    path = _without_dots(_escaped(parts.path, ":@/"))
    url = urlunsplit((parts.scheme, netloc, path, _escaped(parts.query, ":@/?"), ""))
    if len(url) > MAX_URL:
        raise too_long
    return url


def if_valid(url: str | None) -> str | None:
    """A publisher's link in its one spelling, if a request can be made to it."""
    try:
        return canonical(url or "")
    except ValueError:
        return None


def canonical_host(host: str) -> str:
    """Lower case, ASCII, no trailing dot; an IP address in its usual form."""
    try:
        if ":" in host:
            return IPv6Address(host.partition("%")[0]).compressed
        host = unquote(host)
        host = host.lower() if host.isascii() else _ascii_host(host)
    except ValueError:
        raise ValueError("has no valid host name") from None
    host = host.removesuffix(".")
    if len(host) > 253 or not HOST_NAME.fullmatch(host):
        raise ValueError("has no valid host name")
    try:
        return socket.inet_ntoa(socket.inet_aton(host))  # 2130706433, 0x7f.1 and the like
    except OSError:
        return host


def _ascii_host(host: str) -> str:
    return ".".join(map(_ascii_label, idna.uts46_remap(host, std3_rules=False).split(".")))


def _ascii_label(label: str) -> str:
    """IDNA 2008 forbids emoji, but some registries sell such names and browsers open them."""
    if label.isascii():
        return label
    lettered = "".join("a" if unicodedata.category(c) in ("So", "Sk") else c for c in label)
    if lettered == label:
        return idna.alabel(label).decode()
    label = label.replace("\u200d", "")  # joins emoji, and is not part of the registered name
    idna.check_label(lettered.replace("\u200d", ""))
    return "xn--" + label.encode("punycode").decode()


def _escaped(text: str, safe: str) -> str:
    def one_spelling(escape: re.Match[str]) -> str:
        if escape[1] is None:
            return "%25"
        character = chr(int(escape[1], 16))
        return character if UNRESERVED.match(character) else escape[0].upper()

    return ESCAPE.sub(one_spelling, quote(text, safe="%!$&'()*+,;=" + safe))


def _without_dots(path: str) -> str:
    kept: list[str] = []
    segments = path.split("/")[1:]
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if segments and segments[-1] in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)


def without_tracking(query: str) -> str:
    return query and "&".join(p for p in query.split("&") if p and not TRACKING.match(p))


def key_of(url: str) -> bytes:
    return hashlib.sha256(url.encode()).digest()


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def may_share_secrets(url: str, other: str) -> bool:
    """Whether `other` is on the same server, and does not go from HTTPS to HTTP."""
    old, new = urlsplit(url), urlsplit(other)
    is_same_server = (old.hostname, old.port) == (new.hostname, new.port)
    return is_same_server and new.scheme in (old.scheme, "https")


def _bare(url: str) -> SplitResult:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2])


def without_userinfo(url: str) -> str:
    return _bare(url).geturl()


def masked(url: str) -> str:
    """With stars for the password, or for a name that stands alone, which is often a token."""
    parts = urlsplit(url)
    userinfo, at, server = parts.netloc.rpartition("@")
    name = userinfo[: userinfo.find(":") + 1] if userinfo.partition(":")[2] else ""
    return parts._replace(netloc=f"{name}{MASK}@{server}").geturl() if at else url


def unmasked(url: str, before: str) -> str:
    """An edited `masked(before)`, with its secret back."""
    new = urlsplit(url)
    if not new.netloc.rpartition("@")[0].endswith(MASK):
        return url
    if new[:2] != urlsplit(masked(before))[:2]:
        raise BadInput("url", f"has {MASK} for its password. Type the password again.")
    return new._replace(netloc=urlsplit(before).netloc).geturl()


def for_admins(url: str) -> str:
    """Without the userinfo and the query."""
    return _bare(url)._replace(query="", fragment="").geturl()


def origin_of(url: str) -> str:
    """Scheme, host and port: all that logs and events show, since paths hold secrets too."""
    parts = _bare(url)
    return f"{parts.scheme}://{parts.netloc}"

"""Which kind of receiver a webhook's address names, and how much of it may be shown. Pure."""

import re
from enum import Enum, auto
from urllib.parse import parse_qs, quote, urlsplit

from models.base import urls
from models.base.errors import BadInput
from models.features.webhooks.services import SCHEMES


class Receiver(Enum):
    PROGRAM = auto()  # gets signed JSON
    SERVICE = auto()  # gets a message for people, through Apprise
    READ_LATER = auto()  # gets links to save


READ_LATER = ("karakeep", "linkding", "readeck", "wallabag")
# Other services may have a token where these have their server's name.
_NAME_A_SERVER = re.compile(
    rf"(apprise|form|gotify|json|mailto|matrix|mmost|ntfy|rocket|xml|{'|'.join(READ_LATER)})s?"
)
_SERVER = re.compile(r"(?:[^?]*@)?((?:[\w-]+(?:\.[\w-]+)+|[\w-]+(?=:\d))(?::\d+)?)(?:[/?]|$)")
_SCHEME = re.compile(r"([a-z0-9]+)://(.*)", re.IGNORECASE | re.DOTALL)
_HOST = r"(?:[\w.-]+|\[[\w:.]+\])(?::\d+)?(?:[/?].*)?$"
_LOGIN = re.compile(rf"(?!{_HOST})[^?]*?(?=@{_HOST})")
_ENCLOSED = re.compile(r"""<(.*)>|"(.*)"|'(.*)'|`(.*)`""")  # as in a manual or a shell's command
_MAIL_FORM = "mailtos://NAME:PASSWORD@smtp.example.com?from=YOU&to=THEM"
_SLACK = re.compile(r"https://hooks\.slack(?:-gov)?\.com/(?:services|triggers|workflows)/")
_DISCORD = re.compile(
    r"https://(?:\w+\.)?discord(?:app)?\.com/api(?:/v\d+)?/webhooks/(\d+/[\w-]+)[^?]*(\?.*)?"
)


def receiver_of(url: str) -> Receiver:
    scheme = url.partition(":")[0]
    if scheme.removesuffix("s") in READ_LATER:
        return Receiver.READ_LATER
    is_plain = scheme in urls.DEFAULT_PORTS and not (_SLACK.match(url) or _DISCORD.match(url))
    return Receiver.PROGRAM if is_plain else Receiver.SERVICE


def normalise(typed: str) -> str:
    """Return the address that a person means. No error quotes more of it than its scheme."""
    if enclosed := _ENCLOSED.fullmatch(typed := typed.strip()):
        typed = "".join(enclosed.groups(""))
    if re.match(r"mailto:(?!//)|smtps?://", typed, re.IGNORECASE):
        raise BadInput("url", f"must name a mail server to send through, as in {_MAIL_FORM}.")
    if typed.endswith(f"/{urls.MASK}"):
        raise _masked_already()
    found = _SCHEME.fullmatch(typed)
    if not found or (scheme := found[1].lower()) in (*urls.DEFAULT_PORTS, "feed"):
        return urls.normalise(typed)
    if not typed.isprintable():
        raise BadInput("url", "holds a control character.")
    rest = found[2][: urls.MAX_URL]
    if "://" in rest.partition("?")[0]:
        raise BadInput("url", f"must be one address, with no second :// after {scheme[:20]}://.")
    if _NAME_A_SERVER.fullmatch(scheme):
        rest = _with_login_escaped(rest)
    if len(url := f"{scheme}://{rest}") > urls.MAX_URL:
        raise BadInput("url", f"is too long; the limit is {urls.MAX_URL:,} characters.")
    if receiver_of(url) is Receiver.READ_LATER:
        _check_login(scheme, urls.normalise(as_http(url)))
    elif scheme not in SCHEMES:
        problem = "must start with http://, https:// or the name of a network service"
        raise BadInput("url", f"{problem}, such as ntfy://. Feedloom knows no {scheme[:20]}://.")
    elif not found[2].strip("/"):
        raise BadInput("url", f"has nothing after {scheme}://.")
    return url


def _with_login_escaped(rest: str) -> str:
    """A name is often an e-mail address. Left as it is, a part of the login would be the host."""
    login = _LOGIN.match(rest)
    if not login:
        return rest
    return re.sub("[@/#]", lambda sign: quote(sign[0], safe=""), login[0]) + rest[login.end() :]


def _masked_already() -> BadInput:
    return BadInput("url", f"has {urls.MASK} for its secrets. Type the whole address again.")


def _check_login(scheme: str, http_url: str) -> None:
    parts = urlsplit(http_url)
    if scheme.startswith("wallabag"):
        if not parts.password or not parse_qs(parts.query).keys() >= {"client_id", "client_secret"}:
            form = f"{scheme}://NAME:PASSWORD@HOST?client_id=ID&client_secret=SECRET"
            raise BadInput("url", f"must look like {form}.")
    elif not parts.username:
        raise BadInput("url", f"must look like {scheme}://TOKEN@HOST.")


def as_http(url: str) -> str:
    """Return a read-later service's address as a URL. As with Apprise, a last `s` means TLS."""
    scheme, _, rest = url.partition("://")
    return f"{'https' if scheme.endswith('s') else 'http'}://{rest}"


def for_apprise(url: str) -> str:
    """Return an address in the form that Apprise needs.

    It knows only one of Discord's forms, and would try STARTTLS on the port that begins with TLS.
    """
    if re.match(r"mailtos?://[^/?]*:465(?:[/?]|$)", url) and not re.search("[?&]mode=", url):
        return f"{url}{'&' if '?' in url else '?'}mode=ssl"
    if found := _DISCORD.fullmatch(url):
        return f"discord://{found[1]}{(found[2] or '').replace('thread_id=', 'thread=')}"
    return url


def server_of(url: str) -> str | None:
    """Return the host and port that an address names, if they are sure to be no secret."""
    scheme, _, rest = url.partition("://")
    if scheme in urls.DEFAULT_PORTS:
        return urls.origin_of(url).partition("://")[2]
    found = _NAME_A_SERVER.fullmatch(scheme) and _SERVER.match(rest)
    return found[1].lower() if found else None


def label(url: str) -> str:
    """Name the receiver, for an error or the log."""
    server = server_of(url)
    return urls.host_of(f"//{server}") if server else url.partition(":")[0].capitalize()


def masked(url: str) -> str:
    """Put stars for an address's secrets. A service's can be in any part of it."""
    if receiver_of(url) is Receiver.PROGRAM:
        return urls.masked(url)
    server = server_of(url)
    return f"{url.partition(':')[0]}://{f'{server}/' if server else ''}{urls.MASK}"


def edited(typed: str, before: str) -> str:
    """Return the address that an edit of `masked(before)` means."""
    if typed.strip() == masked(before):
        return before
    if urls.MASK in typed and receiver_of(before) is not Receiver.PROGRAM:
        raise _masked_already()
    url = normalise(typed)
    return urls.unmasked(url, before) if receiver_of(url) is Receiver.PROGRAM else url

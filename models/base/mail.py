"""The forms of the operator's mailbox URL, and of the addresses of newsletters. Pure.

A newsletter's address is the operator's, with a secret tag after a `+`.
"""

import re
from base64 import urlsafe_b64decode
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

TAG_LENGTH = 24  # hexadecimal digits
GUID_START = "feedloom:message/"  # of every article that came by mail
# The last "@" ends the password, so that neither it nor the name has to be escaped.
_URL = re.compile(
    r"(imaps|imap(?:\+starttls)?)://([^:]+):(.+)@([\w.-]+|\[[0-9a-f:.]+\])(?::(\d{1,5}))?(?:/(.*))?",
    re.IGNORECASE,
)
_ADDRESS = re.compile(rf"[\w.=-]{{1,{63 - TAG_LENGTH}}}@[\w-]+(?:\.[\w-]+)*", re.ASCII)
# A tag as it stands in text, escaped in a link, or in a list's bounce address.
_TAG_IN_TEXT = re.compile(
    rf"(\+|%(?:25)*2b)[0-9a-f]{{{TAG_LENGTH}}}(?=[@=]|%(?:25)*(?:40|3d))", re.IGNORECASE
)
# Long enough to hold a tag in base64 or in hexadecimal, as mailers' links do.
_CODED = re.compile(r"[A-Za-z0-9_+/%-]{32,}")
_LINK_IN_A_TAG = re.compile(r' (?:href|poster|src)="(?![/#]|data:|https://message\.invalid/)[^"]*"')
_LINK_IN_TEXT = re.compile(
    r'(?:https?://|mailto:|www\.)(?!message\.invalid/)[^\s<>"]+', re.IGNORECASE
)
_HEXADECIMAL = re.compile(r"[0-9A-Fa-f]{48,}")


@dataclass(frozen=True)
class Login:
    host: str
    port: int
    uses_starttls: bool
    name: str
    password: str = field(repr=False)
    folder: str


def login_in(url: str) -> Login:
    """Read a mailbox's URL. The error quotes none of it."""
    if not (found := _URL.fullmatch(url.strip())) or int(found[5] or 0) > 65_535:
        raise ValueError(
            "must look like imaps://name:password@imap.example.com/Folder,"
            " or start with imap:// for STARTTLS"
        )
    scheme, name, password, host, port, folder = found.groups("")
    name, password, folder = unquote(name), unquote(password), unquote(folder.strip("/"))
    if not (name + password + folder).isprintable():
        raise ValueError("holds a control character")
    uses_starttls = scheme.lower() != "imaps"
    number = int(port or (143 if uses_starttls else 993))
    return Login(host.strip("[]"), number, uses_starttls, name, password, folder or "INBOX")


def checked_address(typed: str) -> str:
    if not _ADDRESS.fullmatch(address := typed.strip().strip("<>")):
        raise ValueError(
            "must look like news@example.com, with no + and at most"
            f" {63 - TAG_LENGTH} characters before the @"
        )
    return address


def tagged(address: str, tag: str) -> str:
    return address.replace("@", f"+{tag}@")


def tags_in(text: str, address: str) -> list[str]:
    """Find the tags of the operator's address, at any domain, since servers rewrite aliases."""
    name = re.escape(address.partition("@")[0])
    pattern = rf'(?<![\w.+-]){name}\+([0-9a-f]{{{TAG_LENGTH}}})"?@'
    return list(dict.fromkeys(tag.lower() for tag in re.findall(pattern, text, re.IGNORECASE)))


def masked(text: str) -> str:
    """Put stars for the secret part of each newsletter's address in a text."""
    return _also_coded(lambda plain: _TAG_IN_TEXT.sub(r"\1***", plain), text)


def came_by_mail(guid: str) -> bool:
    return guid.startswith(GUID_START)


def without_links(guid: str, body: str) -> str:
    """Return an article's HTML or text, without its addresses if it came by mail.

    A mailer's link stands for its recipient, in a code that cannot always be recognised. Searches
    see only this too, or a token that may not read a link could spell it out by queries.
    """
    if not came_by_mail(guid):
        return body
    return masked(_LINK_IN_TEXT.sub("***", _LINK_IN_A_TAG.sub("", body)))


def masked_for(tag: str, text: str, address: str) -> str:
    """Put stars for the secret part of every address of this server but the one with this tag."""
    name = address.partition("@")[0].lower()

    def shown(found: re.Match[str]) -> str:
        is_ours = found.string[max(0, found.start() - len(name)) : found.start()].lower() == name
        return f"{found[1]}***" if is_ours and not found[0].lower().endswith(tag) else found[0]

    return _also_coded(lambda plain: _TAG_IN_TEXT.sub(shown, plain), text)


def _also_coded(mask: Callable[[str], str], text: str) -> str:
    """Mask a text, and put stars for each coded part of it that would be masked once decoded."""

    def shown(run: re.Match[str]) -> str:
        return "***" if any(mask(plain) != plain for plain in _decodings(run[0])) else run[0]

    return _CODED.sub(shown, mask(text))


def _decodings(run: str) -> Iterator[str]:
    """Yield each reading of a run of characters, in which a code may start anywhere."""
    letters = re.sub(r"[^A-Za-z0-9_+/-]", "A", unquote(run))
    for start in range(4):
        part = letters[start:]
        yield urlsafe_b64decode(part + "A" * (-len(part) % 4)).decode("latin-1")
    for digits in _HEXADECIMAL.findall(letters):
        for part in (digits, digits[1:]):
            yield bytes.fromhex(part + "0" * (len(part) % 2)).decode("latin-1")

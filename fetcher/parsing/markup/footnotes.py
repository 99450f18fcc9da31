"""Links from one place in an article to another. Works on sanitised HTML that still has its IDs."""

import re
from collections.abc import Collection
from html import unescape
from urllib.parse import quote, unquote

# Keeps an article's IDs apart from those of the page that shows it. The dashboard checks for it.
PREFIX = "in-article-"

# Each pattern starts at a tag and takes whole attributes, so no text or value can pass for one.
_NAMED_TAG = re.compile(r'<\w++(?> (?!id=|name=)[a-z]++="[^"]*+")*+ [in][^>]*+>')
_ID = re.compile(r'="(?:(?<= id=")|(?<= name="))')  # a rare first character makes this quick
_ATTRIBUTE = re.compile(r' ([a-z]++)="([^"]*+)"')
_LINK = re.compile(r'(<a(?> (?!href=)[a-z]++="[^"]*+")*+ href=")([^"#]*+)#([^"]++)"')


def without_ids(html: str) -> str:
    return _with_ids(html, set()) if _has_ids(html) else html


def linked(html: str, pages: Collection[str]) -> str:
    """Links to a place that is in `html` stay there. `pages` are the article's own addresses."""
    if not _has_ids(html):
        return html
    own = {form for page in pages for form in _forms_of(page)}
    wanted = {_place(link[2]) for link in _LINK.findall(html) if _is_own(link[1], own)}
    missing = set(wanted)
    html = _with_ids(html, missing)

    def stay(link: re.Match[str]) -> str:
        is_here = _is_own(link[2], own) and (place := _place(link[3])) not in missing
        return f'{link[1]}#{place}"' if is_here else link[0]

    return _LINK.sub(stay, html) if missing != wanted else html


def _has_ids(html: str) -> bool:
    return bool(_ID.search(html))


def _with_ids(html: str, missing: set[str]) -> str:
    """Keeps the first ID of each place in `missing`, and takes the place out of that set."""

    def rewrite(tag: re.Match[str]) -> str:
        kept, id_ = [], ""
        for key, value in _ATTRIBUTE.findall(tag[0]):
            if key not in ("id", "name"):
                kept.append(f' {key}="{value}"')
            elif missing and not id_ and (place := _place(value)) in missing:
                missing.remove(place)
                id_ = f' id="{place}"'
        return f"{tag[0].partition(' ')[0]}{id_}{''.join(kept)}>"

    return _NAMED_TAG.sub(rewrite, html)


def _place(name: str) -> str:
    return PREFIX + quote(unquote(unescape(name)), safe=":")


def _forms_of(page: str) -> tuple[str, str]:
    """A feed's links often have tracking parameters that the article's own links lack."""
    page = page.partition("#")[0].partition(":")[2]
    return page.rstrip("/"), page.partition("?utm_")[0].rstrip("/")


def _is_own(page: str, own: set[str]) -> bool:
    return page.replace("&amp;", "&").partition(":")[2].rstrip("/") in own

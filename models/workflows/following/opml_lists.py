"""The rows of an OPML file that are lists in pages or JSON replies: ours, and FreshRSS's. Pure."""

import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, fields

from models.base.errors import BadInput
from models.base.selectors import XPATH_PREFIX, Selectors, is_xpath, jmespath_key
from models.database.tables.source import SourceKind
from models.sources.addresses import Address

# How FreshRSS's attributes for item, title, link, date and content end.
_ENDINGS = ("item", "itemtitle", "itemuri", "itemtimestamp", "itemcontent")
_JOINED_PART = re.compile(r"""(?:"[^"]*"|'[^']*'|[^&])+""")


def attributes_of(address: Address) -> dict[str, str]:
    """Return the attributes that an export gives a list's row."""
    if address.kind is SourceKind.FEED:
        return {}
    given = asdict(found) if (found := Selectors.read(address.selectors)) else {}
    return {"kind": address.kind} | {f"{name}Path": path for name, path in given.items() if path}


def reading_of(row: Mapping[str, str]) -> tuple[SourceKind | None, Selectors | None]:
    """Return the kind and the selectors of a row that is a list. Raises `BadInput`."""
    if row.get("kind") in (SourceKind.PAGE, SourceKind.JSON):
        item, *rest = (row.get(f"{field.name}path") for field in fields(Selectors))
        return SourceKind(row["kind"]), Selectors(item, *rest) if item else None
    match kind := row.get("type", "").lower():
        case "html+xpath":
            return SourceKind.PAGE, _converted(row, "xpath", _as_xpath)
        case "json+dotnotation" | "json+dotpath":
            return SourceKind.JSON, _converted(row, "json", _as_jmespath)
    if "xpath" in kind:
        raise BadInput("url", "is XML, or JSON within a page, that FreshRSS scrapes.")
    return None, None


def _converted(
    row: Mapping[str, str], prefix: str, convert: Callable[[str], str]
) -> Selectors | None:
    item, *rest = (row.get(prefix + ending, "").strip() for ending in _ENDINGS)
    return Selectors(convert(item), *(path and convert(path) for path in rest)) if item else None


def _as_xpath(path: str) -> str:
    return path if is_xpath(path) else XPATH_PREFIX + path


def _as_jmespath(dotted: str) -> str:
    """Convert a dotted path, or paths and quoted texts that `&` joins."""
    parts = [part.strip() for part in _JOINED_PART.findall(dotted)]
    if len(parts) > 1 or dotted[0] in "'\"":
        texts = (
            "'{}'".format(part[1:-1].replace("'", "\\'"))
            if part.startswith(("'", '"'))
            else f"to_string({_as_jmespath(part or '.')})"
            for part in parts
        )
        return f"join('', [{', '.join(texts)}])"
    steps = [step for step in re.split(r"[.\[\]]", dotted) if step not in ("", "$")]
    path = "".join(f"[{step}]" if step.isdecimal() else f".{jmespath_key(step)}" for step in steps)
    return path.removeprefix(".") or "@"

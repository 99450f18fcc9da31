"""A message as a few lines of text, for chats and phones. Pure.

Each chat has a markup of its own, and many read it even in what is sent as plain text. No escape
works in all of them. So a sign that could format or mention becomes one that only looks like it,
or is parted from what follows by a character of no width.
"""

import re
from collections.abc import Callable

from fetcher.messages.content import Entry, Message

MOST_ENTRIES = 10
GAP = "\u200b"
_LOOK_ALIKES = str.maketrans("*`~<>\\", "∗ˋ∼‹›∖")
_EMPHASIS = r"(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word formats nothing
_MENTION = re.compile(r"[@＠](?=\S)")
_OPENS_MARKUP = re.compile(
    r"""[#＃$](?=\S)      # a channel, a hashtag, a formula
    | &(?=\#?\w+;)        # an entity
    | :(?=[\w+-]+:)       # an emoji's name
    | \](?=[(\[:]) | \[(?=[\[/]|\w+[]=])  # a link, BBCode
    | ([|+=^%{-])(?=\1)   # a spoiler, or an underline
    | (?<!\S)/(?=\w)      # a bot's command
    """,
    re.VERBOSE,
)
_OPENS_BLOCK = re.compile(r"[#|+=:!/-]|\d+[.)]\s")
_IN_A_LINK = re.compile(rf"[@*`~<>\\|$\s]|{_EMPHASIS}|\](?=[(\[:])")


def without_mentions(text: str) -> str:
    """For a service that formats nothing, but may hand the text on to a chat."""
    return _MENTION.sub(rf"\g<0>{GAP}", text)


def inert(text: str) -> str:
    """Return a line that reads the same, and formats and mentions nothing."""
    text = re.sub(_EMPHASIS, "ˍ", without_mentions(text).translate(_LOOK_ALIKES))
    return GAP * bool(_OPENS_BLOCK.match(text)) + _OPENS_MARKUP.sub(rf"\g<0>{GAP}", text)


def _link(url: str | None) -> str:
    def escaped(sign: re.Match[str]) -> str:
        return "".join(f"%{byte:02X}" for byte in sign[0].encode())

    return _IN_A_LINK.sub(escaped, url or "")


def body(message: Message, tame: Callable[[str], str], limit: int) -> str:
    """Word a message within a limit: first without its lines of text, then with fewer entries."""
    entries = [entry for section in message.sections for entry in section.entries]
    total = sum(section.more for section in message.sections)
    total += sum(1 + len(entry.others) for entry in entries)

    def worded(shown: list[Entry], with_lines: bool) -> str:
        paragraphs = [
            [
                "" if total == 1 and entry.headline == message.title else tame(entry.headline),
                tame(entry.feed),
                tame(entry.line) if with_lines else "",
                _link(entry.link),
            ]
            for entry in shown
        ]
        if rest := total - len(shown):
            paragraphs.append([f"And {rest:,} more.", _link(message.link)])
        return "\n\n".join("\n".join(filter(None, lines)) for lines in paragraphs) or "…"

    tries = [worded(entries[:MOST_ENTRIES], True)]
    tries += [worded(entries[:count], False) for count in range(MOST_ENTRIES, 0, -1)]
    return next((text for text in tries if len(text) <= limit), tries[-1])

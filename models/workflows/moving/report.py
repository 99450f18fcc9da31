"""What an import has done so far, and what it has left behind."""

from dataclasses import dataclass, field

from models.base.text.characters import one_line, shorten
from models.feeds.lists import Rejected

MOST_REASONS, MOST_EXAMPLES, LONGEST_EXAMPLE = 100, 5, 100


@dataclass
class Omission:
    count: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass
class Report:
    feeds_added: int = 0
    feeds_existing: int = 0
    rejected: list[Rejected] = field(default_factory=list)
    articles_added: int = 0
    articles_existing: int = 0
    notes: list[str] = field(default_factory=list)
    left_behind: dict[str, Omission] = field(default_factory=dict)  # by reason

    def leave(self, reason: str, name: str | None = None) -> None:
        if reason not in self.left_behind and len(self.left_behind) >= MOST_REASONS:
            reason = "For other reasons."
        omission = self.left_behind.setdefault(reason, Omission())
        omission.count += 1
        example = shorten(one_line(name or ""), LONGEST_EXAMPLE)
        if example and example not in omission.examples and len(omission.examples) < MOST_EXAMPLES:
            omission.examples.append(example)

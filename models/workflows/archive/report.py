"""What an import has done so far, and what it has left behind. Its size is bounded."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from models.base.text.characters import one_line, shorten, storable
from models.workflows.following.lists import Rejected

MOST_REASONS, LONGEST_REASON = 100, 500
MOST_EXAMPLES, LONGEST_EXAMPLE = 5, 100
MOST_REJECTED_TEXT, MOST_RULE_TEXT = 2_000_000, 500_000  # characters
RULES_NOT_LISTED = "More rules than this report has room for. Look them up where they came from."


@dataclass
class Omission:
    count: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass
class Report:
    feeds_added: int = 0
    feeds_existing: int = 0
    feeds_completed: int = 0  # of the existing feeds, which have taken settings that they lacked
    feeds_rejected: int = 0
    rejected: list[Rejected] = field(default_factory=list)  # those that there is room for
    articles_added: int = 0
    articles_existing: int = 0
    notes: list[str] = field(default_factory=list)
    left_behind: dict[str, Omission] = field(default_factory=dict)  # by reason

    def __post_init__(self) -> None:
        self._rejected_text = self._rule_text = 0

    def reject(self, rows: Iterable[Rejected]) -> None:
        """Count rejected feeds, and list them while there is room."""
        for row in rows:
            self.feeds_rejected += 1
            self._rejected_text += len(row.url) + len(row.reason)
            if self._rejected_text <= MOST_REJECTED_TEXT:
                self.rejected.append(row)

    def leave(self, reason: str, name: str | None = None, rule: str = "") -> None:
        """Count something that was left behind, and name the first few for each reason.

        A `rule` is text that the user wrote and will need again, so every rule is listed whole.
        """
        name = shorten(one_line((name or "")[: 10 * LONGEST_EXAMPLE]), LONGEST_EXAMPLE)
        if rule and self._rule_text + len(name) + len(rule) > MOST_RULE_TEXT:
            reason, rule = RULES_NOT_LISTED, ""
        reason = shorten(reason, LONGEST_REASON)
        if reason not in self.left_behind and len(self.left_behind) >= MOST_REASONS:
            reason = "For other reasons."
        omission = self.left_behind.setdefault(reason, Omission())
        omission.count += 1
        if rule:
            self._rule_text += len(name) + len(rule)
            omission.examples.append(f"{name}: {storable(rule)}")
        elif name and len(omission.examples) < MOST_EXAMPLES and name not in omission.examples:
            omission.examples.append(name)

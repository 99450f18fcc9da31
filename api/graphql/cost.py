"""What a document would cost, worked out before it is even validated.

A field costs 1 for each time that it can appear in the result. Work that is done once however long
the list, such as a batched SQL statement, has a flat price besides.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    InlineFragmentNode,
    OperationDefinitionNode,
    SelectionSetNode,
    Undefined,
    value_from_ast_untyped,
)

from models.errors import TooComplex
from models.paging import MAX_FIRST
from models.reading.selection import MAX_IDS

BUDGET = 50_000
MAX_DEPTH = 12
STATEMENT = 250  # the flat price of a root field, or of a field with a page
FLAT = {
    "totalCount": 500,
    "lastDay": 1000,
    "generateSummary": 1000,
    "refresh": 500,
    "markAllRead": 1000,
    "opml": 10_000,
    "importOpml": 10_000,
}
WEIGHTS = {"html": 10, "content": 10}
DEFAULT_PAGES = dict.fromkeys(["feeds", "articles", "syncLogs", "sources", "users", "events"], 20)
UNPAGED_LISTS = {
    **dict.fromkeys(["tokens", "webhooks", "lastDay"], 20),
    **dict.fromkeys(["folders", "blockedDomains"], 100),
    **dict.fromkeys(["__schema", "__type"], 50),
}
DEFAULT_CHANGES = 500
TAKES_PASSWORD = {"login", "register", "changePassword", "deleteAccount"}


class Place(Enum):
    ROOT = auto()
    CHANGES = auto()  # where `articles` and `feeds` are no pages of their own
    BELOW = auto()


@dataclass
class Cost:
    each: int = 0
    flat: int = 0
    depth: int = 0
    passwords: int = 0
    fields: int = 0

    def add(self, other: "Cost") -> None:
        self.each += other.each
        self.flat += other.flat
        self.depth = max(self.depth, other.depth)
        self.passwords += other.passwords
        self.fields += other.fields


def check(document: DocumentNode, variables: Mapping[str, Any]) -> None:
    fragments = {
        node.name.value: node
        for node in document.definitions
        if isinstance(node, FragmentDefinitionNode)
    }
    operations = [
        node for node in document.definitions if isinstance(node, OperationDefinitionNode)
    ]
    costs = []
    for operation in operations:
        defaults = {
            node.variable.name.value: value_from_ast_untyped(node.default_value)
            for node in operation.variable_definitions or ()
            if node.default_value
        }
        meter = _Meter(fragments, {**defaults, **variables})
        costs.append(meter.selections(operation.selection_set, Place.ROOT))
    # Validation walks unused fragments too, and some of its rules expand them.
    meter = _Meter(fragments, {})
    spreads = [meter.fragment(name, Place.BELOW) for name in fragments]
    if any(cost.fields > BUDGET for cost in spreads):
        raise TooComplex("The document's fragments expand to too many fields.")
    for cost in costs:
        if cost.depth > MAX_DEPTH:
            raise TooComplex(f"The query is {cost.depth} fields deep; the limit is {MAX_DEPTH}.")
        if cost.passwords > 1:
            raise TooComplex("A request can hold only one field that takes a password.")
        if (total := cost.each + cost.flat) > BUDGET:
            raise TooComplex(
                f"The query costs {total:,}; the limit is {BUDGET:,}. Nested page sizes multiply,"
                " so lower `first`, or ask for fewer fields or aliases."
            )


class _Meter:
    def __init__(self, fragments: Mapping[str, FragmentDefinitionNode], variables: dict[str, Any]):
        self._fragments = fragments
        self._variables = variables
        self._known: dict[tuple[str, Place], Cost] = {}

    def selections(self, selections: SelectionSetNode | None, place: Place) -> Cost:
        total = Cost()
        for node in selections.selections if selections else ():
            if isinstance(node, FieldNode):
                total.add(self._field(node, place))
            elif isinstance(node, InlineFragmentNode):
                total.add(self.selections(node.selection_set, place))
            elif isinstance(node, FragmentSpreadNode):
                total.add(self.fragment(node.name.value, place))
                total.fields += 1
        return total

    def fragment(self, name: str, place: Place) -> Cost:
        if (name, place) not in self._known:
            self._known[name, place] = Cost()  # validation refuses cycles and unknown names
            if node := self._fragments.get(name):
                self._known[name, place] = self.selections(node.selection_set, place)
        return self._known[name, place]

    def _field(self, node: FieldNode, place: Place) -> Cost:
        name, is_root = node.name.value, place is Place.ROOT
        is_changes = is_root and name == "changes"
        inner = self.selections(node.selection_set, Place.CHANGES if is_changes else Place.BELOW)
        length = 1 if place is Place.CHANGES else self._length(node)
        is_statement = is_root or name in DEFAULT_PAGES
        return Cost(
            each=WEIGHTS.get(name, 1) + length * inner.each,
            flat=FLAT.get(name, STATEMENT if is_statement else 0) + inner.flat,
            depth=1 if name.startswith("__") else 1 + inner.depth,  # graphql-core caps the former
            passwords=is_root and name in TAKES_PASSWORD,
            fields=1 + inner.fields,
        )

    def _length(self, node: FieldNode) -> int:
        name = node.name.value
        if name in DEFAULT_PAGES:
            return self._first(node, DEFAULT_PAGES[name], MAX_FIRST)
        if name == "changes":
            # Its entries are shared out among several lists, and it has to fit with all of them.
            return (self._first(node, DEFAULT_CHANGES, MAX_IDS) + 1) // 2
        if name == "markArticles":
            ids = self._argument(node, "ids")
            return min(len(ids), MAX_IDS) if isinstance(ids, list) else 1
        return UNPAGED_LISTS.get(name, 1)

    def _first(self, node: FieldNode, default: int, most: int) -> int:
        first = self._argument(node, "first")
        if first is Undefined:
            return default
        # Any other `first` is refused by its field, with a clearer message.
        return int(first) if isinstance(first, int | float) and 1 <= first <= most else 1

    def _argument(self, node: FieldNode, name: str) -> Any:
        for argument in node.arguments or ():
            if argument.name.value == name:
                return value_from_ast_untyped(argument.value, self._variables)
        return Undefined

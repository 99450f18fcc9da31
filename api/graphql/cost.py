"""What a document would cost, worked out before it is even validated.

A field costs 1 for each time that it can appear in the result. Work that is done once however long
the list, such as a batched SQL statement, has a flat price besides. A field states any other
price where it is defined, with `priced`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil
from typing import Any

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLArgument,
    GraphQLField,
    GraphQLNamedType,
    GraphQLObjectType,
    GraphQLSchema,
    InlineFragmentNode,
    OperationDefinitionNode,
    SelectionSetNode,
    Undefined,
    get_named_type,
    value_from_ast_untyped,
)

from models.base.errors import TooComplex
from models.base.paging import MAX_FIRST

BUDGET = 50_000
MAX_DEPTH = 12
STATEMENT = 250  # the flat price of a root field, or of a field with a page
INTROSPECTION_LENGTH = 50


@dataclass(frozen=True)
class Price:
    each: int = 1
    flat: int | None = None  # unless stated, STATEMENT or nothing
    length: int | None = None  # of a list without `first`; 1 if the field above counts its entries
    length_of: str | None = None  # the list argument that the result is as long as
    longest: int = MAX_FIRST  # that `first` or that argument may be
    shared_by: int = 1  # how many lists below share the `first` entries
    takes_password: bool = False


def priced(**terms: Any) -> dict[type[Price], Price]:
    """The `metadata` of a field whose price is not the usual one. The terms are `Price`'s."""
    return {Price: Price(**terms)}


def price_of(field: GraphQLField | None) -> Price:
    definition = field and field.extensions.get("strawberry-definition")
    return definition.metadata.get(Price, Price()) if definition else Price()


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


def check(schema: GraphQLSchema, document: DocumentNode, variables: Mapping[str, Any]) -> None:
    definitions, costs = document.definitions, []
    fragments = {n.name.value: n for n in definitions if isinstance(n, FragmentDefinitionNode)}
    for operation in (node for node in definitions if isinstance(node, OperationDefinitionNode)):
        defaults = {
            node.variable.name.value: value_from_ast_untyped(node.default_value)
            for node in operation.variable_definitions or ()
            if node.default_value
        }
        meter = _Meter(schema, fragments, {**defaults, **variables})
        root = schema.get_root_type(operation.operation)
        costs.append(meter.selections(operation.selection_set, root))
    # Validation walks unused fragments too, and some of its rules expand them.
    meter = _Meter(schema, fragments, {})
    spreads = [meter.fragment(name) for name in fragments]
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


@dataclass
class _Meter:
    """Walks a document along the schema's types. Validation refuses what they lack."""

    schema: GraphQLSchema
    fragments: Mapping[str, FragmentDefinitionNode]
    variables: dict[str, Any]

    def __post_init__(self) -> None:
        self._known: dict[str, Cost] = {}

    def selections(
        self, selections: SelectionSetNode | None, parent: GraphQLNamedType | None
    ) -> Cost:
        total = Cost()
        for node in selections.selections if selections else ():
            if isinstance(node, FieldNode):
                total.add(self._field(node, parent))
            elif isinstance(node, InlineFragmentNode):
                on = node.type_condition
                kind = self.schema.get_type(on.name.value) if on else parent
                total.add(self.selections(node.selection_set, kind))
            elif isinstance(node, FragmentSpreadNode):
                total.add(self.fragment(node.name.value))
                total.fields += 1
        return total

    def fragment(self, name: str) -> Cost:
        if name not in self._known:
            self._known[name] = Cost()  # validation refuses cycles and unknown names
            if node := self.fragments.get(name):
                kind = self.schema.get_type(node.type_condition.name.value)
                self._known[name] = self.selections(node.selection_set, kind)
        return self._known[name]

    def _field(self, node: FieldNode, parent: GraphQLNamedType | None) -> Cost:
        fields = parent.fields if isinstance(parent, GraphQLObjectType) else {}
        field = fields.get(node.name.value)
        is_introspection = node.name.value.startswith("__")
        price = Price(length=INTROSPECTION_LENGTH) if is_introspection else price_of(field)
        first = field.args.get("first") if field else None
        inner = self.selections(node.selection_set, get_named_type(field.type) if field else None)
        is_statement = first or parent in (self.schema.query_type, self.schema.mutation_type)
        usual_flat = STATEMENT if is_statement else 0
        return Cost(
            each=price.each + self._length(node, price, first) * inner.each,
            flat=(usual_flat if price.flat is None else price.flat) + inner.flat,
            depth=1 if is_introspection else 1 + inner.depth,  # graphql-core caps the former
            passwords=price.takes_password,
            fields=1 + inner.fields,
        )

    def _length(self, node: FieldNode, price: Price, first: GraphQLArgument | None) -> int:
        if price.length_of:
            given = self._argument(node, price.length_of)
            return min(len(given), price.longest) if isinstance(given, list) else 1
        if not first:
            return price.length or 1
        sizes = (self._argument(node, "last"), self._argument(node, "first"), first.default_value)
        size = next(given for given in sizes if given is not Undefined and given is not None)
        if isinstance(size, int | float) and 1 <= size <= price.longest:
            return ceil(int(size) / price.shared_by)
        return 1  # the field refuses any other `first`, with a clearer message

    def _argument(self, node: FieldNode, name: str) -> Any:
        for argument in node.arguments or ():
            if argument.name.value == name:
                return value_from_ast_untyped(argument.value, self.variables)
        return Undefined

"""A short cut for the fields that are just an attribute with a scalar in it, as most are.

The library builds a path, an `info` and arguments for each, which is most of a long list's time.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from graphql import (
    GraphQLEnumType,
    GraphQLObjectType,
    GraphQLScalarType,
    Undefined,
    get_nullable_type,
)
from graphql.pyutils import Path
from strawberry.schema.schema_converter import GraphQLCoreConverter

from api.graphql.reply_size import BoundedExecutor


class _Plain(NamedTuple):
    attribute: str
    coerce: Callable[[Any], Any]
    may_be_null: bool


@cache
def _plain_fields(parent: GraphQLObjectType) -> dict[str, _Plain]:
    found = {}
    for name, field in parent.fields.items():
        ours = field.extensions.get(GraphQLCoreConverter.DEFINITION_BACKREF)
        kind = get_nullable_type(field.type)
        if ours and ours.is_basic_field and isinstance(kind, GraphQLScalarType | GraphQLEnumType):
            found[name] = _Plain(ours.python_name, kind.coerce_output_value, kind is field.type)
    return found


def _value(source: object, plain: _Plain) -> Any:
    """Read a plain field. If anything is amiss it is `Undefined`, and the library reports it."""
    try:
        if (value := getattr(source, plain.attribute)) is not None:
            return plain.coerce(value)
        if plain.may_be_null:
            return None
    except Exception:
        pass
    return Undefined


class Executor(BoundedExecutor):
    def execute_fields(
        self, parent: GraphQLObjectType, source: Any, path: Path | None, fields: Any, position: Any
    ) -> Any:
        if path is None:  # root fields are guarded
            return super().execute_fields(parent, source, path, fields, position)
        plain_fields, results = _plain_fields(parent), {}
        for key, details in fields.items():
            plain = plain_fields.get(details[0].node.name.value)
            if plain and (value := _value(source, plain)) is not Undefined:
                self.count_field(path, key, value)
            else:
                own_path = Path(path, key, parent.name)
                value = self.execute_field(parent, source, details, own_path, position)
            results[key] = value
        return results

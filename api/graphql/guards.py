"""Who may call a root field. Every one is guarded, whatever its resolver does.

A query or a subscription needs a token, and a mutation one of the scope WRITE. A resolver asks for
more by reading `context.owner` or `context.admin`.
"""

from typing import Any

from graphql import GraphQLFieldResolver, GraphQLResolveInfo, GraphQLSchema

from api.graphql.context import Context
from models.database.tables.accounts import TokenScope

PUBLIC = {"server", "login", "register", "startOidc", "loginWithOidc"}
FOR_ANY_TOKEN = {"logout"}  # mutations


def install(schema: GraphQLSchema) -> None:
    for root in (schema.query_type, schema.mutation_type, schema.subscription_type):
        for name, field in root.fields.items() if root else ():
            assert field.resolve
            field.resolve = _guarded(name, field.resolve, root is schema.mutation_type)


def _guarded(name: str, resolve: GraphQLFieldResolver, is_mutation: bool) -> GraphQLFieldResolver:
    scope = TokenScope.WRITE if is_mutation and name not in FOR_ANY_TOKEN else TokenScope.READ

    def guarded(root: object, info: "GraphQLResolveInfo[Context]", **arguments: Any) -> Any:
        if name not in PUBLIC:
            info.context.signed_in.require(scope)
        value = resolve(root, info, **arguments)
        if is_mutation:
            info.context.committed.append(str(info.path.key))
        return value

    return guarded

"""Who may call a root field. Every one is guarded, whatever its resolver does.

A query or a subscription needs a token, and a mutation one of the scope WRITE. A resolver asks for
more by reading `context.owner` or `context.admin`.
"""

from typing import Any

from graphql import GraphQLFieldResolver, GraphQLResolveInfo, GraphQLSchema

from api.graphql.context import Context
from models.database.tables.accounts import TokenScope

PUBLIC = {"server", "login", "register"}
FOR_ANY_TOKEN = {"logout"}  # mutations


def install(schema: GraphQLSchema) -> None:
    for root in (schema.query_type, schema.mutation_type, schema.subscription_type):
        for name, field in root.fields.items() if root else ():
            if name not in PUBLIC:
                assert field.resolve
                writes = root is schema.mutation_type and name not in FOR_ANY_TOKEN
                scope = TokenScope.WRITE if writes else TokenScope.READ
                field.resolve = _guarded(field.resolve, scope)


def _guarded(resolve: GraphQLFieldResolver, scope: TokenScope) -> GraphQLFieldResolver:
    def guarded(root: object, info: "GraphQLResolveInfo[Context]", **arguments: Any) -> Any:
        info.context.signed_in.require(scope)
        return resolve(root, info, **arguments)

    return guarded

import threading
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import strawberry
from cachetools import LRUCache, cached
from graphql import DocumentNode, GraphQLError, GraphQLSyntaxError, get_operation_ast, parse
from strawberry.extensions import SchemaExtension
from strawberry.schema.exceptions import CannotGetOperationTypeError
from strawberry.types import ExecutionContext
from strawberry.types.graphql import OperationType

from api.graphql import cost, guards
from api.graphql.plain_fields import Executor
from api.graphql.resolvers import (
    accounts,
    admin,
    articles,
    digests,
    feeds,
    nodes,
    notes,
    oidc,
    views,
    webhooks,
)
from api.graphql.resolvers.live import Subscription
from models.base.errors import TooComplex

MAX_TOKENS = 5000
CACHED_CHARACTERS = 100_000  # of all queries together; parsed, each takes about 100 bytes


@strawberry.type(description="Send `Authorization: Bearer TOKEN` with every query.")
class Query(
    admin.Queries,
    nodes.Queries,
    digests.Queries,
    notes.Queries,
    views.Queries,
    webhooks.Queries,
    articles.Queries,
    feeds.Queries,
    accounts.Queries,
):
    pass


@strawberry.type(description="All need a token, but for those that sign in.")
class Mutation(
    admin.Mutations,
    digests.Mutations,
    notes.Mutations,
    views.Mutations,
    webhooks.Mutations,
    articles.Mutations,
    feeds.Mutations,
    oidc.Mutations,
    accounts.Mutations,
):
    @strawberry.field(description="Put it last, to read the counts that the others have changed.")
    def query(self) -> Query:
        return Query()


@dataclass
class _Parsed:
    document: DocumentNode
    length: int
    is_valid: bool = False


@cached(LRUCache(CACHED_CHARACTERS, lambda parsed: parsed.length), lock=threading.Lock())
def _parse(query: str) -> _Parsed:
    try:
        return _Parsed(parse(query, max_tokens=MAX_TOKENS), len(query))
    except GraphQLSyntaxError as error:
        if f"{MAX_TOKENS} tokens" not in error.message:
            raise
        problem = f"The query has over {MAX_TOKENS:,} tokens. Put data in variables."
        raise TooComplex(problem) from None


class _Admission(SchemaExtension):
    """Parses and validates a repeated query once, and prices it each time."""

    def on_operation(self) -> Iterator[None]:
        request = self.execution_context
        query = request.query or ""
        try:
            self._parsed = _parse(query)
            cost.check(request.schema._schema, self._parsed.document, request.variables or {})
        except RecursionError:
            raise TooComplex("The query is nested too deeply.") from None
        if not get_operation_ast(self._parsed.document, request.operation_name):
            # Given several operations and no name, Strawberry would run the first.
            raise CannotGetOperationTypeError(request.operation_name)
        request.graphql_document = self._parsed.document
        if self._parsed.is_valid:
            request.validation_rules = ()
        yield

    def on_execute(self) -> Iterator[None]:
        self._parsed.is_valid = True
        yield


class _OneMoment(SchemaExtension):
    """The fields of a query or an event agree, whatever the worker commits meanwhile."""

    def on_execute(self) -> Iterator[None]:
        context = self.execution_context.context
        with ExitStack() as stack:
            if self.execution_context.operation_type is not OperationType.MUTATION:
                context.db = stack.enter_context(context.db.snapshot())
            yield


class _Schema(strawberry.Schema):
    def process_errors(
        self, errors: list[GraphQLError], execution_context: ExecutionContext | None = None
    ) -> None:
        """Strawberry would log each with its query, secrets included. See `api.errors`."""


schema = _Schema(
    Query,
    Mutation,
    Subscription,
    extensions=[_Admission, _OneMoment],
    execution_context_class=Executor,
)
guards.install(schema._schema)

"""Running an operation, and what its client is told of the result."""

import json
from collections.abc import Collection
from dataclasses import dataclass

from graphql import GraphQLError, VariableDefinitionNode
from graphql.validation.validate import ValidationAbortedError
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.types.graphql import OperationType
from werkzeug.exceptions import MethodNotAllowed

from api import errors
from api.graphql.context import Context
from api.graphql.live.topics import Opened, Topic
from api.graphql.requests import Operation
from api.graphql.schema import schema
from models.base.errors import BadInput, TooComplex, UserError
from models.database import time_limits


@dataclass(frozen=True)
class Reply:
    data: dict[str, object] | None
    errors: list[errors.Shown]

    @property
    def has_run(self) -> bool:
        return self.data is not None or any("path" in error for error in self.errors)

    @property
    def body(self) -> dict[str, object]:
        data = {"data": self.data} if self.has_run else {}
        return {**data, "errors": self.errors} if self.errors else {**data}

    def as_json(self) -> bytes:
        return json.dumps(self.body, separators=(",", ":")).encode()


def run(
    context: Context,
    operation: Operation,
    allowed: Collection[OperationType],
    event: object = None,
) -> Reply | Topic:
    """Run an operation and return its reply, or the topic of a subscription that may start."""
    try:
        with time_limits.shared():
            result = schema.execute_sync(
                operation.query, operation.variables, context, event, operation.name, allowed
            )
    except CannotGetOperationTypeError:
        return refusal(BadInput("operationName", "must name an operation of the document."))
    except InvalidOperationTypeError as error:
        if error.operation_type is OperationType.MUTATION:
            raise MethodNotAllowed(["POST"], "Send mutations with POST.") from None
        problem = "must be a query or a mutation, unless you send `Accept: text/event-stream`."
        return refusal(BadInput("query", problem))
    faults = result.errors or []
    if faults and isinstance(faults[0].original_error, Opened):
        return faults[0].original_error.topic
    reply = Reply(result.data, [_shown(fault) for fault in faults])
    for fault in faults:
        _drop_tracebacks(fault)
        _drop_tracebacks(fault.original_error)
    if reply.data is None and context.committed:
        reply.errors[0]["extensions"]["committed"] = context.committed
    return reply


def for_event(context: Context, operation: Operation, event: object) -> Reply:
    reply = run(context, operation, [OperationType.SUBSCRIPTION], event)
    assert isinstance(reply, Reply)
    return reply


def refusal(error: UserError) -> Reply:
    return Reply(None, [errors.shown(error)])


def _shown(error: GraphQLError) -> errors.Shown:
    if isinstance(error, ValidationAbortedError) and error.message == "Validation aborted.":
        return errors.shown(TooComplex("The query's fragments are nested too deeply."))
    cause = error.original_error
    is_in_document = isinstance(cause, GraphQLError) or (error.nodes and not error.path)
    if isinstance(cause, UserError) or not (cause is None or is_in_document):
        return {**error.formatted, **errors.shown(cause or error)}
    node = error.nodes[0] if error.nodes else None
    field = node.variable.name.value if isinstance(node, VariableDefinitionNode) else "query"
    return {**error.formatted, "extensions": {"code": BadInput.code, "field": field}}


def _drop_tracebacks(error: BaseException | None) -> None:
    """Free what a failed resolver had read, which a cycle would keep until a collection."""
    while error:
        error.__traceback__, error = None, error.__context__

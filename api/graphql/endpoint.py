"""GraphQL over HTTP."""

import json
from typing import Any

from flask import Blueprint, Response, current_app, request
from graphql import GraphQLError, VariableDefinitionNode
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.types import ExecutionResult
from strawberry.types.graphql import OperationType
from werkzeug.exceptions import MethodNotAllowed, UnsupportedMediaType

from api import credentials, errors
from api.graphql.context import Context
from api.graphql.schema import schema
from models.accounts import throttle
from models.base.errors import BadInput, Unauthenticated, UserError
from models.database import Database

JSON, GRAPHQL_JSON = "application/json", "application/graphql-response+json"
LONGEST_FROM_STRANGERS = 100_000  # megabytes of query take a second to parse
GRAPHIQL_POLICY = (
    "default-src 'none'; script-src 'self' https://unpkg.com; connect-src 'self';"
    " style-src 'unsafe-inline' https://unpkg.com; font-src data:; img-src data:;"
    " frame-ancestors 'none'"
)


def routes(db: Database) -> Blueprint:
    blueprint = Blueprint("graphql", __name__)

    @blueprint.get("/graphql")
    def graphiql() -> Response:
        if "query" in request.args and request.accept_mimetypes.best != "text/html":
            raise MethodNotAllowed(["POST"], "Send queries and mutations with POST.")
        page = current_app.send_static_file("graphiql.html")
        page.headers["Content-Security-Policy"] = GRAPHIQL_POLICY
        return page

    @blueprint.post("/graphql")
    def answer() -> Response:
        context = Context(db, credentials.caller(db), credentials.client())
        throttle.count_request(db, context.caller.user if context.caller else None, context.client)
        credentials.check_named_user(context.caller)
        query, variables, name = _read_body()
        if context.caller is None and len(query) > LONGEST_FROM_STRANGERS:
            raise Unauthenticated("Sign in to send a query as long as this.")
        response = _execute(context, query, variables, name)
        if context.cookie is not None:
            credentials.set_cookie(response, context.cookie)
        return response

    @blueprint.after_request
    def allow_listed_origins(response: Response) -> Response:
        """Never with credentials: other origins have to bring a bearer token."""
        if listed := db.settings.cors_origins:
            response.vary.add("Origin")
            if request.origin and ("*" in listed or request.origin.lower() in listed):
                response.access_control_allow_origin = request.origin
                response.headers["Access-Control-Allow-Methods"] = "POST"
                response.headers["Access-Control-Allow-Headers"] = "Authorization, Content-Type"
                response.headers["Access-Control-Expose-Headers"] = "Retry-After"
                response.access_control_max_age = 7200
        return response

    return blueprint


def media_type() -> str:
    return request.accept_mimetypes.best_match([JSON, GRAPHQL_JSON], JSON)


def _read_body() -> tuple[str, dict[str, Any] | None, str | None]:
    if request.mimetype != JSON:  # which a form on another site cannot send
        raise UnsupportedMediaType(f"Send it with Content-Type: {JSON}.")
    data = request.get_data()
    request.stream.read(1)  # a chunked body is cut at the cap, and only reading on refuses it
    try:
        body = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BadInput("body", f"is not valid JSON: {error}.") from None
    if not isinstance(body, dict):
        raise BadInput("body", 'must be one JSON object, such as {"query": "{ me { email } }"}.')
    query, variables, name = body.get("query"), body.get("variables"), body.get("operationName")
    if not isinstance(query, str) or not query:
        raise BadInput("query", "must be a string that holds a GraphQL document.")
    if not isinstance(variables, dict | None):
        raise BadInput("variables", "must be an object.")
    if not isinstance(name, str | None):
        raise BadInput("operationName", "must be a string.")
    return query, variables, name or None


def _execute(
    context: Context, query: str, variables: dict[str, Any] | None, name: str | None
) -> Response:
    result = _result(context, query, variables, name)
    shown = [_shown(error) for error in result.errors or ()]
    has_run = result.data is not None or any("path" in error for error in shown)
    body: dict[str, Any] = {"data": result.data} if has_run else {}
    if shown:
        body["errors"] = shown
    status = 400 if media_type() == GRAPHQL_JSON and not has_run else 200
    response = Response(json.dumps(body, separators=(",", ":")), status, mimetype=media_type())
    if not shown:
        credentials.leave_receipt(response)
    return errors.with_retry_header(response, shown)


def _result(
    context: Context, query: str, variables: dict[str, Any] | None, name: str | None
) -> ExecutionResult:
    allowed = (OperationType.QUERY, OperationType.MUTATION)
    try:
        return schema.execute_sync(query, variables, context, None, name, allowed)
    except CannotGetOperationTypeError:
        problem = BadInput("operationName", "must name an operation of the document.")
    except InvalidOperationTypeError:
        problem = BadInput("query", "must be a query or a mutation.")
    return ExecutionResult(None, [GraphQLError(str(problem), original_error=problem)])


def _shown(error: GraphQLError) -> errors.Shown:
    cause = error.original_error
    is_clients_fault = (
        cause is None or isinstance(cause, GraphQLError) or (error.nodes and not error.path)
    )
    if isinstance(cause, UserError) or not is_clients_fault:
        return {**error.formatted, **errors.shown(cause or error)}
    node = error.nodes[0] if error.nodes else None
    field = node.variable.name.value if isinstance(node, VariableDefinitionNode) else "query"
    return {**error.formatted, "extensions": {"code": BadInput.code, "field": field}}

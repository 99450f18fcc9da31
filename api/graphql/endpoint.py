"""GraphQL over HTTP, and the way to its streams."""

from flask import Blueprint, Response, request
from strawberry.types.graphql import OperationType

from api import credentials, errors, site
from api.graphql import graphiql, requests, running
from api.graphql.context import Context
from api.graphql.live import stream
from api.graphql.live.stream import EVENT_STREAM
from api.graphql.live.watcher import Watcher
from api.graphql.requests import JSON
from api.graphql.running import Reply
from models.accounts.tokens import Caller
from models.base.errors import PersistedQueryNotFound, RateLimited
from models.database import Database

GRAPHQL_JSON = "application/graphql-response+json"


def routes(db: Database) -> Blueprint:
    blueprint = Blueprint("graphql", __name__)
    blueprint.add_url_rule("/graphiql/<name>", view_func=graphiql.library)
    watcher = Watcher(db)

    @blueprint.route("/graphql", methods=["GET", "POST"])
    def answer() -> Response:
        is_post = request.method == "POST"
        if not is_post and _wants_page():
            return graphiql.page()
        context = Context(db, _caller(db, is_post), credentials.client(), site.url())
        try:
            operation = requests.read(context)
        except PersistedQueryNotFound as error:
            return _response(context, running.refusal(error), 200)
        outcome = running.run(context, operation, _allowed_operations())
        if not isinstance(outcome, Reply):
            return stream.start(watcher, context, operation, outcome)
        is_refused = media_type() == GRAPHQL_JSON and not outcome.has_run
        return _response(context, outcome, 400 if is_refused else 200)

    @blueprint.route("/graphql", websocket=True)
    def switch() -> Response:
        from api.graphql.live import session  # most servers never need it

        return session.start(watcher)

    @blueprint.after_request
    def allow_listed_origins(response: Response) -> Response:
        """Add CORS headers. They allow no cookie, so other origins bring a bearer token."""
        if listed := db.settings.cors_origins:
            response.vary.add("Origin")
            if request.origin and ("*" in listed or request.origin.lower() in listed):
                response.access_control_allow_origin = request.origin
                response.headers["Access-Control-Allow-Methods"] = "GET, POST"
                response.headers["Access-Control-Allow-Headers"] = "Authorization, Content-Type"
                response.headers["Access-Control-Expose-Headers"] = "Retry-After"
                response.access_control_max_age = 7200
        return response

    return blueprint


def _caller(db: Database, is_post: bool) -> Caller | None:
    try:
        # A link must not be able to spend a browser's sign-in.
        return credentials.authenticate(db, as_browser=is_post, is_counted=True)
    except RateLimited:
        # Signing out is always allowed. It ends its token, so it cannot be repeated.
        caller = is_post and requests.is_sign_out() and credentials.authenticate(db)
        if not caller or caller.is_by_proxy:
            raise
        return caller


def media_type() -> str:
    return request.accept_mimetypes.best_match([JSON, GRAPHQL_JSON], JSON)


def _wants_page() -> bool:
    has_operation = "query" in request.args or "extensions" in request.args
    return not has_operation or request.accept_mimetypes.best == "text/html"


def _allowed_operations() -> list[OperationType]:
    allowed = [OperationType.QUERY]
    if request.method == "POST":
        allowed.append(OperationType.MUTATION)
    if any(kind.startswith(EVENT_STREAM) and wish for kind, wish in request.accept_mimetypes):
        allowed.append(OperationType.SUBSCRIPTION)
    return allowed


def _response(context: Context, reply: Reply, status: int) -> Response:
    if request.accept_mimetypes.best_match([JSON, GRAPHQL_JSON, EVENT_STREAM]) == EVENT_STREAM:
        response = stream.of_one(reply)
    else:
        response = Response(reply.as_json(), status, mimetype=media_type())
    if context.cookie is not None:
        credentials.set_cookie(response, context.cookie)
    if not reply.errors and request.method == "POST":
        credentials.leave_receipt(response)
    # A client answers a 429 by sending the whole request again.
    return response if context.committed else errors.with_retry_header(response, reply.errors)

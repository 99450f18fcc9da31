"""From an HTTP request to the operation that it asks for."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

from flask import request
from werkzeug.exceptions import UnsupportedMediaType

from api.graphql.context import Context
from models.accounts import persisted_queries
from models.base.errors import BadInput, PersistedQueryNotFound, Unauthenticated

HASH = re.compile(r"[0-9a-fA-F]{64}")
JSON = "application/json"
LONGEST_FROM_STRANGERS = 100_000  # megabytes of query take a second to parse
SIGN_OUT = re.compile(r"\s*mutation(\s+\w+)?\s*\{\s*logout\s*\}\s*")
LONGEST_SIGN_OUT = 500  # bytes


@dataclass(frozen=True)
class Operation:
    query: str
    variables: dict[str, Any] | None
    name: str | None


def read(context: Context) -> Operation:
    return checked(context, _from_body() if request.method == "POST" else _from_address())


def checked(context: Context, given: dict[str, Any]) -> Operation:
    for field in ("variables", "extensions"):
        if not isinstance(given.get(field), dict | None):
            raise BadInput(field, "must be an object.")
    if not isinstance(name := given.get("operationName"), str | None):
        raise BadInput("operationName", "must be a string.")
    query, sha256 = given.get("query"), _hash_in(given.get("extensions") or {})
    if sha256 and query is None:
        query = _recall(context, sha256)
    elif not isinstance(query, str) or not query:
        raise BadInput("query", "must be a string that holds a GraphQL document.")
    elif sha256:
        _remember(context, sha256, query)
    if context.caller is None and len(query) > LONGEST_FROM_STRANGERS:
        raise Unauthenticated("Sign in to send a query as long as this.")
    return Operation(query, given.get("variables"), name or None)


def is_sign_out() -> bool:
    """Whether the body holds `mutation { logout }` and no other operation."""
    if not 0 < (request.content_length or 0) <= LONGEST_SIGN_OUT:
        return False
    body = request.get_json(silent=True)
    return isinstance(body, dict) and bool(SIGN_OUT.fullmatch(str(body.get("query"))))


def _from_body() -> dict[str, Any]:
    if request.mimetype != JSON:  # which a form on another site cannot send
        raise UnsupportedMediaType(f"Send it with Content-Type: {JSON}.")
    data = request.get_data()
    request.stream.read(1)  # a chunked body is cut at the cap, and only reading on refuses it
    if not isinstance(body := _decoded("body", data), dict):
        raise BadInput("body", 'must be one JSON object, such as {"query": "{ me { email } }"}.')
    return body


def _from_address() -> dict[str, Any]:
    given = request.args.to_dict()
    objects = (name for name in ("variables", "extensions") if name in given)
    return given | {name: _decoded(name, given[name] or "null") for name in objects}


def _decoded(field: str, text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(field, f"is not valid JSON: {error}.") from None


def _hash_in(extensions: dict[str, Any]) -> str | None:
    """Read a persisted query's hash, in the form that Apollo's clients send."""
    match extensions.get("persistedQuery"):
        case None:
            return None
        case {"version": 1, "sha256Hash": str(sha256)} if HASH.fullmatch(sha256):
            return sha256.lower()
    shape = '{"version": 1, "sha256Hash": "64 hex digits"}'
    raise BadInput("extensions", f"must hold a persistedQuery of the form {shape}.")


def _recall(context: Context, sha256: str) -> str:
    if context.caller and (query := persisted_queries.find(context.db, context.user.id, sha256)):
        return query
    raise PersistedQueryNotFound("PersistedQueryNotFound")  # clients look for this very message


def _remember(context: Context, sha256: str, query: str) -> None:
    if hashlib.sha256(query.encode(errors="replace")).hexdigest() != sha256:
        raise BadInput("extensions", "holds a sha256Hash that is not the query's.")
    if context.caller:
        persisted_queries.keep(context.db, context.user.id, sha256, query)

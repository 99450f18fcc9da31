"""MCP's streamable HTTP, with no sessions: each POST is one JSON-RPC message, and gets one.

Since 2026-07-28 each request states its version. Clients of earlier ones start with `initialize`.
The few messages are answered here, since the protocol's library needs an asynchronous server.
"""

import json
from dataclasses import dataclass
from typing import Any

from flask import Response, jsonify, request

from api import credentials, site
from api.graphql.context import Context
from api.mcp import calls
from api.mcp.tools import TOOLS
from models.base.errors import Forbidden
from models.base.version import VERSION
from models.database import Database
from models.database.tables.accounts import TokenScope

CURRENT, EARLIER = "2026-07-28", ("2025-11-25", "2025-06-18", "2025-03-26")
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
HEADER_MISMATCH, UNSUPPORTED_VERSION = -32020, -32022
META = "io.modelcontextprotocol/"
SERVER = {"name": "feedloom", "title": "Feedloom", "version": VERSION}
ABOUT = {
    "capabilities": {"tools": {}},
    "instructions": "The user's feed reader. For what is new, start with todays_topics; for"
    f" anything else, with search_articles. {calls.UNTRUSTED}",
}
KEEP = {"ttlMs": 3_600_000, "cacheScope": "private"}  # the tools depend on the token


@dataclass
class Fault(Exception):
    code: int
    message: str
    status: int = 400
    data: object = None


def answer(db: Database) -> Response:
    if request.origin and not credentials.is_same_origin():
        raise Forbidden("Another site's page may not use this address.")
    caller = credentials.signed_in(credentials.authenticate(db, as_browser=False, is_counted=True))
    id_ = None
    try:
        id_, method, params = _message()
        if id_ is None:
            return Response(status=202)
        is_current = _is_current(method, params)
        context = Context(db, caller, credentials.client(), site.url())
        result = _result(context, method, params, is_current)
    except Fault as fault:
        error = {"code": fault.code, "message": fault.message, "data": fault.data}
        response = jsonify(jsonrpc="2.0", id=id_, error={k: v for k, v in error.items() if v})
        response.status_code = fault.status
        return response
    if is_current:
        result |= {"resultType": "complete", "_meta": {f"{META}serverInfo": SERVER}}
    return jsonify(jsonrpc="2.0", id=id_, result=result)


def _message() -> tuple[str | int | None, str, dict[str, Any]]:
    """Read a request's ID, method and parameters. A notification has no ID."""
    try:
        message = json.loads(request.get_data())
    except (ValueError, RecursionError) as error:
        raise Fault(PARSE_ERROR, f"The body is not valid JSON: {error}.") from None
    match message:
        case {"jsonrpc": "2.0", "method": str(method)}:
            id_, params = message.get("id"), message.get("params") or {}
            if isinstance(id_, str | int | None) and isinstance(params, dict):
                return id_, method, params
    raise Fault(INVALID_REQUEST, "The body must be one JSON-RPC request.")


def _is_current(method: str, params: dict[str, Any]) -> bool:
    """Tell the request's version, and check that its headers say what its body does."""
    meta, stated = params.get("_meta"), request.headers.get("MCP-Protocol-Version")
    meta = meta if isinstance(meta, dict) else {}
    version = meta.get(f"{META}protocolVersion")
    if version is None and (method == "initialize" or stated in (None, *EARLIER)):
        return False
    if version is not None:
        mirrored = {"MCP-Protocol-Version": version, "Mcp-Method": method}
        if method == "tools/call":
            mirrored["Mcp-Name"] = params.get("name")
        for name, value in mirrored.items():
            if request.headers.get(name) != value:
                raise Fault(HEADER_MISMATCH, f"The header {name} must say what the body does.")
    if stated != CURRENT:
        data = {"supported": [CURRENT, *EARLIER], "requested": stated}
        raise Fault(UNSUPPORTED_VERSION, "This version of the protocol is unknown.", data=data)
    if version is None or f"{META}clientCapabilities" not in meta:
        raise Fault(INVALID_PARAMS, "_meta must hold protocolVersion and clientCapabilities.")
    return True


def _result(
    context: Context, method: str, params: dict[str, Any], is_current: bool
) -> dict[str, Any]:
    may_write = context.signed_in.scope is not TokenScope.READ
    match method:
        case "server/discover" if is_current:
            return {"supportedVersions": [CURRENT, *EARLIER], **ABOUT, **KEEP}
        case "initialize" if not is_current:
            asked = params.get("protocolVersion")
            version = asked if asked in EARLIER else EARLIER[0]
            return {"protocolVersion": version, "serverInfo": SERVER, **ABOUT}
        case "ping" if not is_current:
            return {}
        case "tools/list":
            tools = [tool.described() for tool in TOOLS if may_write or not tool.writes]
            return {"tools": tools, **(KEEP if is_current else {})}
        case "tools/call":
            for tool in TOOLS:
                if tool.name() == params.get("name"):
                    return calls.call(context, tool, params.get("arguments") or {})
            raise Fault(INVALID_PARAMS, "There is no tool of this name.", 200)
    # An earlier client would take a 404 for the end of its session.
    raise Fault(NO_SUCH_METHOD, "This server has only tools.", 404 if is_current else 200)

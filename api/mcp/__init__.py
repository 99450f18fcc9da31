"""The Model Context Protocol, through which an assistant reads and sorts a user's articles."""

from flask import Blueprint, Response, jsonify

from models.database import Database

REFUSED = -32000  # JSON-RPC leaves this code to servers


def routes(db: Database) -> Blueprint:
    blueprint = Blueprint("mcp", __name__)

    @blueprint.post("/mcp", strict_slashes=False)
    def answer() -> Response:
        from api.mcp import protocol  # most servers never need it

        return protocol.answer(db)

    @blueprint.after_request
    def as_json_rpc(response: Response) -> Response:
        """Reword a refusal, such as a revoked token's. Clients show no other kind of error."""
        if response.status_code >= 400 and (errors := (response.json or {}).get("errors")):
            error = {"code": REFUSED, "message": errors[0]["message"]}
            response.data = jsonify(jsonrpc="2.0", id=None, error=error).data
            response.mimetype = "application/json"
        return response

    return blueprint

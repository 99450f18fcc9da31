"""IDs that are unique across types, which Relay needs. `id` is unique only within its type."""

import base64
from contextlib import suppress

import strawberry
from strawberry import ID


@strawberry.interface(description="Anything that `node` can fetch again.")
class Node:
    @strawberry.field(description="Unique across all types, which `id` is not.")
    def node_id(self) -> ID:
        text = f"{type(self).__name__}:{self.key()}"
        return ID(base64.urlsafe_b64encode(text.encode()).decode().rstrip("="))

    def key(self) -> str:
        return str(vars(self)["id"])


def read_node_id(node_id: str) -> tuple[str, str]:
    """The type's name and the key. Both are empty for text that is no such ID."""
    with suppress(ValueError):
        padded = node_id + "=" * (-len(node_id) % 4)
        kind, _, key = base64.b64decode(padded, b"-_", validate=True).decode().partition(":")
        return kind, key
    return "", ""

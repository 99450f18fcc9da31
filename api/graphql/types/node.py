"""IDs that are unique across types, which Relay needs. `id` is unique only within its type."""

from contextlib import suppress

import strawberry
from strawberry import ID

from models.base.packing import pack_text, unpack_text


@strawberry.interface(description="Anything that `node` can fetch again.")
class Node:
    @strawberry.field(description="Unique across all types, which `id` is not.")
    def node_id(self) -> ID:
        return ID(pack_text(f"{type(self).__name__}:{self.key()}"))

    def key(self) -> str:
        return str(vars(self)["id"])


def read_node_id(node_id: str) -> tuple[str, str]:
    """The type's name and the key. Both are empty for text that is no such ID."""
    with suppress(ValueError):
        kind, _, key = unpack_text(node_id).partition(":")
        return kind, key
    return "", ""

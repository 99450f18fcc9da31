"""Lists of 64-bit numbers as bytes, and text as an opaque word."""

import base64
import struct
from collections.abc import Sequence


def pack_ids(ids: Sequence[int]) -> bytes:
    """For a list of IDs that is only ever read whole."""
    return struct.pack(f"<{len(ids)}q", *ids)


def unpack_ids(packed: bytes) -> Sequence[int]:
    return struct.unpack(f"<{len(packed) // 8}q", packed)


def pack_text(text: str) -> str:
    """For cursors and IDs that clients are to pass back unread."""
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def unpack_text(packed: str) -> str:
    """Raises `ValueError`."""
    return base64.b64decode(packed + "=" * (-len(packed) % 4), b"-_", validate=True).decode()

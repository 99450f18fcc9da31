"""Lists of 64-bit numbers as bytes."""

import struct
from collections.abc import Sequence


def pack_ids(ids: Sequence[int]) -> bytes:
    """For a list of IDs that is only ever read whole."""
    return struct.pack(f"<{len(ids)}q", *ids)


def unpack_ids(packed: bytes) -> Sequence[int]:
    return struct.unpack(f"<{len(packed) // 8}q", packed)

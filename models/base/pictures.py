"""A picture's file, as icons, stars, the cache and newsletters hold it."""

import hashlib
import io
from dataclasses import dataclass


@dataclass(frozen=True)
class Picture:
    media_type: str
    content: bytes

    def name(self) -> str:
        """Return the name under which a star or a message stores it."""
        return hashlib.sha256(self.content).hexdigest()

    def dimensions(self) -> dict[str, int | None]:
        """Read the width and height that a page should leave for it, if the file states them."""
        import imagesize

        found = [*map(round, imagesize.get(io.BytesIO(self.content)))]
        width, height = found if all(0 < side < 2**20 for side in found) else (None, None)
        return {"width": width, "height": height}

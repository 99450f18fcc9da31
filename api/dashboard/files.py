"""The dashboard's files as one version, which their contents name.

The page asks for its files under that name, so no browser can run parts of two versions together.
"""

import json
import re
from base64 import b64encode
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

PAGE, WORKER = "index.html", "offline/worker.js"
# The service worker shows this form of the page when the server does not answer.
OFFLINE_PAGE = "offline.html"
# What a phone reads to install the app. These keep one address through all versions.
FOR_INSTALLING = (".json", ".png")
LINKED_FILE = re.compile(rb'"dashboard/(?=[^"]+\.(?:css|js|svg)")')


@dataclass(frozen=True)
class Version:
    name: str
    files: dict[str, bytes]
    worker: bytes  # the service worker's script, with the list of the files


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._last: Version | None = None

    def read(self) -> Version:
        """Return the version that is on the disk now."""
        found = ((file, file.stat()) for file in sorted(self._path.rglob("[!.]*.*")))
        stamps = tuple((file, stat.st_mtime_ns, stat.st_size) for file, stat in found)
        self._last = _version(self._path, stamps)
        return self._last

    def last_read(self) -> Version:
        return self._last or self.read()


@lru_cache(maxsize=1)
def _version(folder: Path, stamps: tuple[tuple[Path, int, int], ...]) -> Version:
    files = {
        file.relative_to(folder).as_posix(): file.read_bytes()
        for file, *_ in stamps
        if file.suffix not in FOR_INSTALLING
    }
    name = sha256(json.dumps(_hashes(files)).encode()).hexdigest()[:12]
    page = LINKED_FILE.sub(f'"dashboard/at/{name}/'.encode(), files[PAGE])
    files |= {PAGE: page, OFFLINE_PAGE: page.replace(b"<html", b'<html class="offline"')}
    script = files.pop(WORKER)
    listing = json.dumps({"name": name, "hashes": _hashes(files)})
    return Version(name, files, f"self.version = {listing};\n".encode() + script)


def _hashes(files: dict[str, bytes]) -> dict[str, str]:
    """Map each file to its hash, in the form that `fetch` checks as `integrity`."""
    return {
        name: f"sha256-{b64encode(sha256(content).digest()).decode()}"
        for name, content in files.items()
    }

"""What the most wasteful files within the limits cost an import, each in a process of its own."""

import argparse
import gzip
import io
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

from models.accounts import users
from models.base.settings import Settings
from models.database import Database
from models.database.migration import migrate

MB = 2**20
EMOJI = "\N{WATER WAVE}"  # makes Python store a whole string in four bytes a character
STAR = '"type":"article","starred":true'


def archive(*lines: str) -> bytes:
    head = '{"type":"feedloom-archive","format":1}'
    return gzip.compress("\n".join([head, *lines, '{"type":"end"}']).encode())


def items(item: str) -> bytes:
    return gzip.compress(f'{{"items":[{{"origin":{{}},{item}}}]}}'.encode())


def opml(rows: str) -> bytes:
    return gzip.compress(f"<opml><body>{rows}</body></opml>".encode())


def row(attribute: str, value: str) -> str:
    return f'<outline xmlUrl="http://127.0.0.1/" disabled="true" {attribute}="{value}"/>'


def long_index() -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as packed:
        for number in range(300_000):
            packed.writestr(str(number), "")
    return buffer.getvalue()


def pictures() -> bytes:
    picture = f'{{"url_key":"{"ab" * 8}","content":"iVBORw0KGgoA{"A" * 12 * MB}"}}'
    return archive(f'{{{STAR},"title":"A","pictures":[{",".join([picture] * 5)}]}}')


def tagged(number: int) -> str:
    tags = ",".join(f'"{number} {n}"' for n in range(200))
    return f'{{{STAR},"title":"{number}","tags":[{tags}]}}'


def text(megabytes: int, unit: str = "ab ") -> str:
    return EMOJI + unit * (megabytes * MB // len(unit))


FILES: dict[str, Callable[[], bytes]] = {
    "empty archive": archive,
    "line: long list": lambda: archive(f'{{{STAR},"tags":[{"0," * 30 * MB}0]}}'),
    "line: pictures": pictures,
    "line: body": lambda: archive(f'{{{STAR},"html":"{text(23)}"}}'),
    "line: title": lambda: archive(f'{{{STAR},"title":"{text(23)}"}}'),
    "line: missing fields": lambda: archive(f'{{"type":"pruned","other":"{text(23)}"}}'),
    "line: unknown type": lambda: archive(f'{{"type":"{text(23)}"}}'),
    "line: feed": lambda: archive(f'{{"type":"feed","url":"","folders":["{text(23)}"]}}'),
    "lines: preferences": lambda: archive(*['{"type":"preferences"}'] * 1_000_000),
    "lines: tags": lambda: archive(*map(tagged, range(200))),
    "lines: blank": lambda: archive("\n" * 60 * MB),
    "item: long list": lambda: items(f'"x":[{"{}," * 5 * MB}0]'),
    "item: nesting": lambda: items(f'"x":{"[" * 15 * MB}'),
    "item: number": lambda: items(f'"published":{"9" * 15 * MB}'),
    "item: title": lambda: items(f'"title":"{text(15, "&lt;")}"'),
    "item: body": lambda: items(f'"content":"{text(15, "<b>&lt;")}"'),
    "opml: rows": lambda: opml('<outline xmlUrl="x:"/>' * 240_000),
    "opml: title": lambda: opml(row("text", text(7))),
    "opml: repair": lambda: opml(row("text", text(7) + "&<")),
    "opml: folders": lambda: opml(row("category", ",".join(map(str, range(4000)))) * 400),
    "opml: filters": lambda: opml(row("filtersActionRead", text(5) + "&#10;a" * 400_000)),
    "zip: long index": long_index,
}


def measure(name: str, folder: Path) -> None:
    url = f"sqlite:///{folder}/feedloom.db"
    migrate(db := Database(Settings(DATABASE_URL=url)))
    email = users.create(db, "a@example.com", "a long password").email
    db.close()
    # Made in another process, since a child's peak starts at its parent's.
    subprocess.run([sys.executable, "-m", __spec__.name, name, "--to", folder / "file"], check=True)
    command, began = ["-m", "cli", "import", folder / "file", "--user", email], time.perf_counter()
    with (folder / "said").open("w") as said:
        options = {"env": os.environ | {"DATABASE_URL": url}, "stdout": said, "stderr": said}
        _, _, usage = os.wait4(subprocess.Popen([sys.executable, *command], **options).pid, 0)
    last = (folder / "said").read_text().splitlines()[-2:]
    print(
        f"{name}: {(folder / 'file').stat().st_size // 1024:,} KB,"
        f" {time.perf_counter() - began:.1f} s, {usage.ru_maxrss // 1024} MB."
        f" {' '.join(last)[-130:]}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the starts of some files' names")
    parser.add_argument("--to", type=Path, help="only write the named file there")
    options = parser.parse_args()
    if options.to:
        options.to.write_bytes(FILES[options.names[0]]())
        return
    for name in FILES:
        if name.startswith(tuple(options.names or [""])):
            with tempfile.TemporaryDirectory(prefix="feedloom-bench-") as folder:
                measure(name, Path(folder))


if __name__ == "__main__":
    main()

import json
import re
import shutil

from api import dashboard
from api.credentials import USER_HEADER


def test_a_page_gets_the_files_of_its_own_version_or_none(loom, reader, tmp_path, monkeypatch):
    monkeypatch.setattr(dashboard, "STATIC", shutil.copytree(dashboard.STATIC, tmp_path / "files"))
    loom.configure()
    client = loom.app.test_client()

    def version():
        [name] = set(re.findall(r'"dashboard/at/(\w+)/', client.get("/").text))
        assert f'"name": "{name}"' in client.get("/dashboard/service-worker.js").text
        reply = client.post("/graphql", headers={USER_HEADER: str(reader.id)})
        assert reply.headers[dashboard.VERSION_HEADER] == name
        return name

    old = version()
    assert "immutable" in client.get(f"/dashboard/at/{old}/main.js").headers["Cache-Control"]
    (dashboard.STATIC / "main.js").touch()
    assert version() == old
    (dashboard.STATIC / "main.js").write_text("// new")
    assert client.get(f"/dashboard/at/{version()}/main.js").text == "// new"
    assert client.get(f"/dashboard/at/{old}/main.js").status_code == 404
    for page in ("index.html", "offline.html"):
        reply = client.get(f"/dashboard/at/{version()}/{page}")
        assert (
            reply.headers["Content-Security-Policy"] == f"{dashboard.POLICY}; img-src 'self' data:"
        )


def test_the_manifests_icons_have_the_sizes_that_phones_need():
    icons = json.loads((dashboard.STATIC / "manifest.json").read_text())["icons"]
    sizes = {icon["src"]: icon["sizes"] for icon in icons if icon["type"] == "image/png"}
    assert set(sizes.values()) == {"192x192", "512x512"}
    for name, size in sizes.items():
        head = (dashboard.STATIC / name).read_bytes()
        assert f"{int.from_bytes(head[16:20])}x{int.from_bytes(head[20:24])}" == size

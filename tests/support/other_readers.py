"""Files as other readers export them, and small likenesses of their servers."""

import base64
import io
import json
import zipfile
from hashlib import sha256
from urllib.parse import parse_qs, urlsplit

LOGIN, PASSWORD, API_KEY = "ada", "pässword: old", "the-api-key"
STATE = "user/-/state/com.google"


def reader_item(title, feed, *states, link=None, date=None, text="", labels=(), **more):
    return {
        "title": title,
        "published": int(date.timestamp()) if date else 0,
        "alternate": [{"href": link}] if link else [],
        "content": {"content": text},
        "categories": [f"{STATE}/{s}" for s in states] + [f"user/-/label/{n}" for n in labels],
        "origin": {"streamId": f"feed/{feed}", "title": "Harbour Notes"},
        **more,
    }


def item_list(*items, **heading):
    return json.dumps(heading | {"items": items}, ensure_ascii=False).encode()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return buffer.getvalue()


def _json(value, status=200):
    return status, {"Content-Type": "application/json"}, json.dumps(value).encode()


def _query(request):
    return {name: values[0] for name, values in parse_qs(urlsplit(request.path).query).items()}


class Miniflux:
    """It answers `fails_after` requests, and then only with 502."""

    def __init__(self, origin):
        self.url, self._origin, self.fails_after = origin.url, origin, 1000
        self.me, self.feeds, self.entries = {"id": 1, "username": LOGIN}, [], []
        self._serve("/v1/me", lambda _: self.me)
        self._serve("/v1/feeds", lambda _: self.feeds)

    def _serve(self, path, answer):
        def route(request):
            basic = "Basic " + base64.b64encode(f"{LOGIN}:{PASSWORD}".encode()).decode()
            given = request.headers
            if given["Authorization"] != basic and given["X-Auth-Token"] != API_KEY:
                return _json({"error_message": "Access Unauthorized"}, 401)
            self.fails_after -= 1
            return _json(answer(_query(request))) if self.fails_after >= 0 else (502, {}, b"")

        self._origin.put(path, route)

    def feed(self, url, title="Harbour Notes", folder="All", **settings):
        feed_id = len(self.feeds) + 1
        row = {"id": feed_id, "feed_url": url, "title": title, "category": {"title": folder}}
        self.feeds.append(row | settings)

        def page(query):
            rest = [one for one in self.entries if one["feed_id"] == feed_id]
            rest = [one for one in rest if one["id"] > int(query["after_entry_id"])]
            return {"total": len(rest), "entries": rest[: int(query["limit"])]}

        self._serve(f"/v1/feeds/{feed_id}/entries", page)

    def entry(self, title, link, date, guid=None, **more):
        """Of the feed that was added last."""
        self.entries.append(
            {
                "id": len(self.entries) + 1,
                "feed_id": len(self.feeds),
                "hash": sha256((guid or link).encode()).hexdigest(),
                "title": title,
                "url": link,
                "published_at": date.isoformat(),
                "created_at": date.isoformat(),
                "content": "",
                "status": "unread",
                "starred": False,
                **more,
            }
        )


def serve_freshrss(origin, subscriptions, items):
    """Under its usual path, and two IDs at a time."""

    def log_in(request):
        is_right = parse_qs(request.body.decode()) == {"Email": [LOGIN], "Passwd": [PASSWORD]}
        return (200, {}, b"SID=ada/1\nAuth=ada/1\n") if is_right else (401, {}, b"Unauthorized!")

    def ids(request):
        query = _query(request)
        stream, start = query["s"], int(query.get("c", 0))
        found = [
            {"id": str(n)}
            for n, one in enumerate(items)
            if stream in (one["origin"]["streamId"], *one["categories"])
        ]
        more = {"continuation": str(start + 2)} if found[start + 2 :] else {}
        return {"itemRefs": found[start : start + 2], **more}

    def contents(request):
        """Strict about the long form of an ID, as Miniflux is."""
        asked = parse_qs(request.body.decode())["i"]
        return {"items": [items[int(one.split("reader/item/")[1], 16)] for one in asked]}

    def serve(path, answer):
        def route(request):
            is_known = request.headers["Authorization"] == "GoogleLogin auth=ada/1"
            return _json(answer(request)) if is_known else (401, {}, b"")

        origin.put(f"/api/greader.php/reader/api/0/{path}", route)

    origin.put("/api/greader.php/accounts/ClientLogin", log_in)
    serve("subscription/list", lambda _: {"subscriptions": subscriptions})
    serve("tag/list", lambda _: {"tags": [{"id": f"{STATE}/starred"}]})
    serve("stream/items/ids", ids)
    serve("stream/items/contents", contents)

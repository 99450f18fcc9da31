"""An app's side of the protocol, written without the server's own names."""

from urllib.parse import urlencode

from tests.support.loom import PASSWORD

EMAIL = "reader@example.com"
ITEM = "tag:google.com,2005:reader/item/"
STATE = "user/-/state/com.google/"
ALL, READ, STARRED = STATE + "reading-list", STATE + "read", STATE + "starred"
LABEL = "user/-/label/"
FORM = "application/x-www-form-urlencoded"


def long_id(decimal):
    return f"{ITEM}{int(decimal):016x}"


def short_id(item):
    return str(int(item["id"].removeprefix(ITEM), 16))


def chunks(values, size):
    values = list(values)
    return [values[start : start + size] for start in range(0, len(values), size)]


class App:
    def __init__(self, loom, prefix="/api/greader.php", agent="Tests"):
        self.loom, self.prefix, self.headers = loom, prefix, {"User-Agent": agent}

    def send(self, method, path, **options):
        client = self.loom.app.test_client()
        return client.open(self.prefix + path, method=method, headers=self.headers, **options)

    def log_in(self, email=EMAIL, password=PASSWORD, **more):
        form = {"Email": email, "Passwd": password, **more}
        reply = self.send("POST", "/accounts/ClientLogin", data=form)
        if reply.status_code == 200:
            # A line with a second "=" fails here, as it does in NetNewsWire.
            self.token = dict(line.split("=") for line in reply.text.splitlines())["Auth"]
            self.headers["Authorization"] = f"GoogleLogin auth={self.token}"
        return reply

    def get(self, route, **query):
        return self.send("GET", f"/reader/api/0/{route}", query_string=query or None)

    def post(self, route, body=None, **form):
        body = urlencode(form, doseq=True) if body is None else body
        return self.send("POST", f"/reader/api/0/{route}", data=body, content_type=FORM)

    def json(self, route, **query):
        reply = self.get(route, output="json", **query)
        assert reply.status_code == 200, reply.text
        return reply.json

    def do(self, route, body=None, **form):
        reply = self.post(route, body, **form)
        assert (reply.status_code, reply.text) == (200, "OK")

    def pages(self, route, **query):
        while True:
            page = self.json(route, **query)
            yield page
            if "continuation" not in page:
                return
            query["c"] = page["continuation"]

    def ids(self, s=ALL, **query):
        pages = self.pages("stream/items/ids", s=s, **query)
        return [ref["id"] for page in pages for ref in page["itemRefs"]]

    def items(self, ids, **form):
        reply = self.post("stream/items/contents", i=ids, **form)
        assert reply.status_code == 200, reply.text
        return reply.json["items"]

    def titles(self, s=ALL, **query):
        return [item["title"] for item in self.items(self.ids(s, **query))]

    def folders(self):
        """By the feed's title."""
        feeds = self.json("subscription/list")["subscriptions"]
        return {feed["title"]: [one["label"] for one in feed["categories"]] for feed in feeds}

from tests.support.origin import rss

SOURCES = """query($status: FeedStatus, $after: String) {
    sources(status: $status, first: 2, after: $after) { totalCount pageInfo { endCursor }
        nodes { id url status attempts subscriberCount error { code } } } }"""
RESET = "mutation($id: ID!) { resetSource(id: $id) { status attempts error { code } } }"


def test_admin_finds_and_resets_a_dead_letter(loom, admin, reader, other, origin):
    for path in ("/a", "/b"):
        reader.add(origin.put(path, rss()))
    secret = f"http://me:pw@{origin.host}:{origin.port}/dead?key=hush"
    feed_id, _ = reader.add(secret), other.add(secret)
    loom.work()

    first = admin(SOURCES)
    [dead] = admin(SOURCES, after=first["pageInfo"]["endCursor"])["nodes"]
    assert (first["totalCount"], [one["status"] for one in first["nodes"]]) == (3, ["OK", "OK"])
    assert admin(SOURCES, status="BROKEN")["nodes"] == [dead]
    assert (dead["url"], dead["subscriberCount"]) == (f"{origin.url}/dead", 2)
    assert (dead["attempts"], dead["error"]) == (1, {"code": "NOT_FOUND"})

    assert reader.error(SOURCES).code == reader.error(RESET, id=dead["id"]).code == "FORBIDDEN"
    assert admin.error(RESET, id="999").code == "NOT_FOUND"
    origin.put("/dead", rss("Back"))
    assert admin(RESET, id=dead["id"]) == {"status": "PENDING", "attempts": 0, "error": None}
    loom.work()
    assert (reader.feed(feed_id)["status"], other.titles()) == ("OK", ["Back"])


def test_source_kept_only_for_its_stars_is_not_listed(loom, admin, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss("One")))
    loom.work()
    [source] = admin(SOURCES)["nodes"]
    reader.mark(reader.ids("One"), starred=True)
    reader.remove(feed_id)
    assert admin(SOURCES)["totalCount"] == admin("{ fetcherStats { sources } }")["sources"] == 0
    assert admin.error(RESET, id=source["id"]).code == "NOT_FOUND"

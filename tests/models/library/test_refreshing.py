from tests.support.origin import rss

REFRESH = """mutation($ids: [ID!]) {
    refresh(feedIds: $ids) { queued queuedFeedIds passedOver { feedId reason } } }"""


def test_refresh_says_what_it_queued_and_why_not(loom, admin, reader, other, origin, elsewhere):
    fine, paused = (reader.add(origin.put(path, rss())) for path in ("/fine", "/paused"))
    failing = reader.add(origin.put("/failing", status=500))
    broken = reader.add(origin.put("/gone", status=410))
    blocked = reader.add(elsewhere.put("/feed", rss()))
    others = other.add(f"{origin.url}/paused")
    reader.update(paused, paused=True)
    admin("mutation($d: String!) { blockDomain(domain: $d) { domain } }", d=elsewhere.host)
    loom.work()

    def refreshed(ids):
        done = reader(REFRESH, ids=ids)
        assert done["queued"] == len(done["queuedFeedIds"])
        return done["queuedFeedIds"], {one["feedId"]: one["reason"] for one in done["passedOver"]}

    reasons = {paused: "PAUSED", broken: "BROKEN", blocked: "BLOCKED"}
    assert refreshed(None) == ([fine, failing], reasons)
    assert refreshed([fine, fine, others, "x"]) == ([fine], {others: "NOT_FOUND", "x": "NOT_FOUND"})
    assert refreshed([]) == ([], {})

import pytest

from tests.api.greader.protocol import ALL, LABEL, READ, App
from tests.support.loom import START

LATER = LABEL + "Read later"


def tags(client):
    return {one["title"]: one["tags"] for one in client.articles("title tags") if one["tags"]}


def listed_tags(app):
    listed = app.json("tag/list")["tags"]
    return [(one["id"], one["unread_count"]) for one in listed if one.get("type") == "tag"]


def test_label_is_set_listed_counted_and_read(app, reader, other, origin, shelf):
    other.add(f"{origin.url}/Sea")
    other.tag(other.ids("Tide", "Gale"), add=["Read later", "Theirs"])
    app.do("edit-tag", i=reader.ids("Tide", "Comet", "Gale"), a=[LATER, "user/7/label/C++"])
    app.do("edit-tag", i=reader.ids("Comet", "Gale"), r=LABEL + "c++")
    app.do("edit-tag", i=reader.ids("Gale"), r=LATER)
    assert tags(reader) == {"Tide": ["C++", "Read later"], "Comet": ["Read later"]}

    assert listed_tags(app) == [(LABEL + "C++", 0), (LATER, 1)]
    counts = {row.pop("id"): row for row in app.json("unread-count")["unreadcounts"]}
    noon = f"{int(START.timestamp())}000000"
    assert counts[LATER] == {"count": 1, "newestItemTimestampUsec": noon}
    assert counts[ALL]["count"] == 2
    assert (app.titles(LATER, n=1), app.titles(LATER, xt=READ)) == (["Tide", "Comet"], ["Comet"])
    [comet] = app.items(reader.ids("Comet"))
    assert comet["categories"] == [ALL, LABEL + "Nature", LATER]
    assert len(app.json(f"stream/contents/{LABEL}Read+later")["items"]) == 2
    atom = app.send("GET", f"/reader/atom/{LABEL}C++").text
    assert atom.count("<entry>") == atom.count(f'<category term="{LABEL}C++" label="C++">') == 1

    app.do("mark-all-as-read", s=LATER)
    assert reader.titles(read=False) == ["Gale"]
    app.do("rename-tag", s=LATER, dest=LABEL + "Soon")
    app.do("disable-tag", s=LABEL + "C++")
    assert tags(reader) == {"Tide": ["Soon"], "Comet": ["Soon"]}
    assert list(tags(other).values()) == [["Read later", "Theirs"]] * 2


def test_label_outlives_its_feed(app, reader, shelf):
    app.do("edit-tag", i=reader.ids("Comet"), a=LATER)
    reader.remove(shelf.sky)
    assert (app.titles(LATER, xt=READ), listed_tags(app)) == (["Comet"], [(LATER, 1)])


def test_folder_goes_before_a_tag_of_its_name(app, reader, shelf):
    app.do("edit-tag", i=reader.ids("Tide", "Comet"), a=LABEL + "Daily")
    assert (app.titles(LABEL + "Daily"), listed_tags(app)) == (["Tide", "Gale"], [])
    assert app.items(reader.ids("Tide"))[0]["categories"].count(LABEL + "Daily") == 1
    app.do("disable-tag", s=[LABEL + "Daily"] * 2)
    assert app.titles(LABEL + "Daily") == ["Tide", "Comet"]


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("agent", ["NetNewsWire (RSS Reader)", "ReadYou/0.12"])
def test_app_without_tags_removes_a_folder_and_spares_the_tag(loom, reader, shelf, agent):
    app = App(loom, agent=agent)
    app.log_in()
    reader.tag(reader.ids("Comet"), add=["Daily", "Soon"])
    app.do("subscription/edit", ac="edit", s=f"feed/{shelf.sea}", r=LABEL + "Daily")
    app.do("disable-tag", s=LABEL + "Daily")
    assert (listed_tags(app), tags(reader)) == ([], {"Comet": ["Daily", "Soon"]})


@pytest.mark.parametrize("kind", ["sqlite"])
def test_refused_label_names_the_cause_and_costs_no_mark(app, reader, shelf):
    comet = reader.ids("Comet")
    reply = app.post("edit-tag", i=comet, a=[LABEL + "x" * 256, READ])
    assert (reply.status_code, reply.text) == (400, "a is 256 characters long; the limit is 255.")
    assert reader.titles(read=False) == ["Gale"]
    app.do("edit-tag", i=comet, a=[LABEL, LABEL + " ", *(f"{LABEL}{n}" for n in range(50))])
    reply = app.post("edit-tag", i=comet, a=LATER)
    assert (reply.status_code, reply.text) == (
        400,
        f"a would give article {comet[0]} over 50 tags.",
    )

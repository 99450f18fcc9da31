"""What the core promises to a feature."""

import io

from sqlalchemy import update

from fetcher.jobs.importing import cleaning, files
from models.database.tables import marks, metadata
from models.feature import Feature, features
from models.features import listed
from models.library.marks.delivery import Cause
from models.workflows.archive import export
from models.workflows.archive.writer import Writer
from tests.support import ownership
from tests.support.origin import rss


def test_a_hook_sees_every_way_in(loom, reader, other, admin, origin, monkeypatch):
    def watch(_tx, delivery):
        seen.extend((delivery.cause, offer.user_id) for offer in delivery.given)

    def delivered():
        found, seen[:] = sorted(seen, key=lambda pair: pair[1]), []
        return found

    seen = []
    monkeypatch.setattr(listed, "FEATURES", (*listed.FEATURES, Feature(on_deliver=watch)))
    reader.add(url := origin.put("/feed", rss("a")))
    loom.work()
    assert delivered() == [(Cause.FIRST_FETCH, reader.id)]
    later = other.add(url)
    assert delivered() == [(Cause.FOLLOWED, other.id)]
    other.update(later, paused=True)
    origin.put("/feed", rss("b", "a"))
    loom.work(hours=1)
    assert delivered() == [(Cause.FETCHED, reader.id)]
    other.update(later, paused=False)
    assert delivered() == [(Cause.RESUMED, other.id)]
    reader.mark(reader.ids("a"), starred=True)
    reader.remove(reader.feeds()[0]["id"])
    stream = files.records_in(io.BytesIO(b"".join(export.packed(loom.db, reader.id))))
    Writer(loom.db, admin.id, False, lambda _: None).write(cleaning.cleaned(stream))
    assert delivered() == [(Cause.IMPORTED, admin.id)]


def test_each_feature_lists_the_tables_that_it_declares():
    declared = {name for name, owner in ownership.owners().items() if ".features." in owner}
    assert {table.name for feature in features() for table in feature.tables} == declared
    assert ownership.owners().keys() == metadata.tables.keys()


def test_a_write_from_another_package_is_noticed(loom):
    code = "with db.write() as tx: tx.run(statement); tx.update_many(marks, [])"
    names = {"db": loom.db, "statement": update(marks).values(read=True), "marks": marks}
    exec(code, {"__name__": "models.features.views.rules", **names})
    assert set(ownership.trespasses) == {"models.features.views.rules writes marks"}
    ownership.trespasses.clear()


def test_rows_of_a_users_article_are_not_left_behind_when_the_article_goes():
    unhooked = Feature()
    for feature in features():
        hooks = {name for name, value in vars(feature).items() if value != vars(unhooked)[name]}
        if feature.keeps is not None:
            assert {"merge_articles", "article_field"} <= hooks
        elif any("user_id" in table.c and "article_id" in table.c for table in feature.tables):
            assert hooks & {"on_withdraw", "purge"}

from click.testing import CliRunner

from api.graphql.schema import schema
from cli.main import main
from models.sources import sync_logs
from tests.support.origin import rss
from tests.support.processes import ROOT


def test_published_schema_is_up_to_date():
    printed = CliRunner().invoke(main, ["schema"]).stdout
    is_current = (ROOT / "docs/schema.graphql").read_text() == printed
    assert is_current, "Run: feedloom schema > docs/schema.graphql"


def test_every_root_field_is_described():
    roots = (
        schema._schema.query_type,
        schema._schema.mutation_type,
        schema._schema.subscription_type,
    )
    assert [
        name for root in roots for name in root.fields if not root.fields[name].description
    ] == []


def test_every_type_is_described():
    assert [name for name, kind in schema._schema.type_map.items() if not kind.description] == []


def test_fields_of_a_query_see_one_moment(loom, reader, origin, monkeypatch):
    latest = sync_logs.latest

    def after_a_fetch(*arguments):
        loom.work()
        return latest(*arguments)

    reader.add(origin.put("/feed", rss("One")))
    monkeypatch.setattr(sync_logs, "latest", after_a_fetch)
    query = "{ feeds { nodes { status syncLogs { status } articles { totalCount } } } }"
    assert [reader(query)["nodes"] for _ in range(2)] == [
        [{"status": "PENDING", "syncLogs": [], "articles": {"totalCount": 0}}],
        [{"status": "OK", "syncLogs": [{"status": "SUCCESS"}], "articles": {"totalCount": 1}}],
    ]

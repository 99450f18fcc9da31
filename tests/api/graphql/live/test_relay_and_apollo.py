"""The set-ups of docs/live.md, with the real compiler and runtimes."""

import json
import re
import shutil
import subprocess

import pytest

from tests.browser.visit import NODE_MODULES
from tests.support.origin import rss
from tests.support.processes import ROOT
from tests.support.programs import lacking, program

pytestmark = pytest.mark.parametrize("kind", ["sqlite"])


def blocks(language):
    section = (ROOT / "docs/live.md").read_text().partition("\n## Relay and Apollo")[2]
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.S | re.M)


DOCUMENTS = [
    "query ReaderQuery { ...ReaderList me { unreadCount } folders { unreadCount } }",
    'fragment ReaderFeed on Feed @refetchable(queryName: "ReaderFeedQuery") { nodeId title }',
    "subscription ReaderSubscription { changed { feeds { title } } }",
]
RELAY = """
const relay = require("relay-runtime");
const made = (name) => require(`./__generated__/Reader${name}.graphql.js`);
const environment = relayEnvironment(...process.argv.slice(2));
const fetched = (name, variables) =>
  relay.fetchQuery(environment, made(name), variables).toPromise();
const held = (selector) => environment.lookup(selector).data;
const screen = () => held(relay.createOperationDescriptor(made("Query"), {}).fragment);
const list = () => held(relay.getSelector(made("List"), screen())).articles;
const titles = () => list().edges.map(({ node }) => `${node.title} in ${node.feed.title}`);
(async () => {
  await fetched("Query", {});
  const first = titles();
  await fetched("ListQuery", { first: 2, after: list().pageInfo.endCursor, last: null });
  const more = titles();
  await fetched("ListQuery", { first: null, last: 1 });
  const last = titles();
  await fetched("ListQuery", { first: null, last: 1, before: list().pageInfo.startCursor });
  const earlier = titles();
  const variables = { ids: [list().edges[0].node.id] };
  await new Promise((onCompleted, onError) =>
    relay.commitMutation(environment, {
      mutation: made("MarkMutation"), variables, onCompleted, onError }));
  const { read, feed } = list().edges[0].node;
  const counts = [feed, screen().me, screen().folders[0]].map((one) => one.unreadCount);
  const again = await fetched("FeedQuery", { nodeId: btoa(`Feed:${feed.id}`) });
  const event = await new Promise((onNext, onError) =>
    relay.requestSubscription(environment, {
      subscription: made("Subscription"), variables: {}, onNext, onError }));
  const node = held(relay.getSelector(made("Feed"), again.node)).title;
  console.log(JSON.stringify({ first, more, last, earlier, read, counts, node, event }));
  process.exit();
})();
"""
APOLLO = """
const { gql } = require("@apollo/client");
const client = apolloClient(...process.argv.slice(2));
const query = gql`query($after: String) { folders { nodeId unreadCount }
  articles(first: 2, after: $after) { edges { node { id title read } } pageInfo { endCursor } } }`;
const mutation = gql`mutation($id: ID!) {
  markArticles(ids: [$id], read: true) { id read } query { folders { nodeId unreadCount } } }`;
(async () => {
  const { edges, pageInfo } = (await client.query({ query })).data.articles;
  const variables = { after: pageInfo.endCursor };
  await client.query({ query, variables, fetchPolicy: "network-only" });
  await client.mutate({ mutation, variables: { id: edges[0].node.id } });
  const { articles, folders } = client.readQuery({ query });
  const changes = client.subscribe({ query: gql`subscription { changed { hasMore } }` });
  const { data } = await new Promise((next, error) => changes.subscribe({ next, error }));
  const rows = articles.edges.map(({ node }) => [node.title, node.read]);
  console.log(JSON.stringify([rows, folders[0].unreadCount, data.changed.hasMore]));
  process.exit();
})();
"""


@pytest.fixture
def run(loom, reader, origin, site, tmp_path):
    if not (NODE_MODULES / "relay-compiler").is_dir():
        lacking("`npm install --prefix tests/browser --no-package-lock`")
    reader.add(origin.put("/feed", rss(*"ABCDE", title="Sea")), folders=["News"])
    loom.work()
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)

    def run(*words):
        command = (program("node"), *words)
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_relay(run, reader, site, tmp_path):
    shutil.copy(ROOT / "docs/schema.graphql", tmp_path)
    (tmp_path / "relay.config.json").write_text(blocks("json")[0])
    tagged = (f"graphql`{document}`;" for document in (*blocks("graphql"), *DOCUMENTS))
    (tmp_path / "Reader.js").write_text("\n".join(tagged))
    run(NODE_MODULES / "relay-compiler/cli.js")
    (tmp_path / "main.js").write_text(blocks("js")[0] + RELAY)
    assert json.loads(run("main.js", f"{site}/graphql", reader.token)) == {
        "first": ["A in Sea", "B in Sea"],
        "more": ["A in Sea", "B in Sea", "C in Sea", "D in Sea"],
        "last": ["E in Sea"],
        "earlier": ["D in Sea", "E in Sea"],
        "read": True,
        "counts": [4, 4, 4],
        "node": "Sea",
        "event": {"changed": {"feeds": []}},
    }


def test_apollo(run, reader, site, tmp_path):
    (tmp_path / "main.js").write_text(blocks("js")[1] + APOLLO)
    rows = [["A", True], ["B", False], ["C", False], ["D", False]]
    assert json.loads(run("main.js", f"{site}/graphql", reader.token)) == [rows, 4, False]

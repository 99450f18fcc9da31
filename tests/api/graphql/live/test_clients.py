"""The reference client, and the guide's bot."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.browser.visit import NODE_MODULES
from tests.support.origin import item
from tests.support.processes import ROOT
from tests.support.programs import lacking, program

pytestmark = pytest.mark.parametrize("kind", ["sqlite"])

CLIENT = """
const { createClient } = require("graphql-sse");
const [url, token] = process.argv.slice(1);
const client = createClient({ url, headers: { Authorization: `Bearer ${token}` } });
(async () => {
  for (const query of ["{ me { email } }", "subscription { changed { articles { title } } }"]) {
    for await (const result of client.iterate({ query })) console.log(JSON.stringify(result));
  }
})();
"""


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_graphql_sse_follows_a_stream_to_its_end(site, publish, reader):
    if not (NODE_MODULES / "graphql-sse").is_dir():
        lacking("`npm install --prefix tests/browser --no-package-lock`")
    command = (program("node"), "-e", CLIENT, f"{site}/graphql", reader.token)
    with running(*command, cwd=NODE_MODULES.parent) as node:
        results = map(json.loads, node.stdout)
        assert next(results) == {"data": {"me": {"email": "reader@example.com"}}}
        assert next(results) == {"data": {"changed": {"articles": []}}}
        publish("Marée 潮")
        assert next(results) == {"data": {"changed": {"articles": [{"title": "Marée 潮"}]}}}
        reader("mutation { logout }")
        assert [one["errors"][0]["extensions"]["code"] for one in results] == ["UNAUTHENTICATED"]
        assert node.wait(30) == 0


def test_the_guides_bot_prints_what_matches(site, publish, reader):
    [bot] = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/live.md").read_text(), re.S | re.M)
    command = (sys.executable, "-c", bot, "tide OR gale")
    env = {"SERVER": site, "TOKEN": reader.token}
    with running(*command, env=env) as process:
        assert process.stdout.readline() == "Listening.\n"
        publish(item("Spring tide", link="https://news.test/tide"), "Calm")
        assert process.stdout.readline() == "Spring tide https://news.test/tide\n"
        reader("mutation { logout }")
        assert (process.stdout.read(), process.wait(30)) == ("", 1)

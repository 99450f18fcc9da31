import subprocess
import sys

from tests.support.processes import ROOT

RARE = {"api.fever.answering", "api.mcp.tools", "apprise", "authlib", "imagesize", "wsproto"}


def test_what_few_servers_use_is_not_loaded_at_start():
    script = "import sys, api.app, fetcher.worker.loop, models.features.listed; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert {"api.app", *RARE}.intersection(loaded) == {"api.app"}

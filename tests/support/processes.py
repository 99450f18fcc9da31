"""The `feedloom` command, run as people run it."""

import os
import re
import signal
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.loom import PASSWORD, TEST_SETTINGS, Client, until

ROOT = Path(__file__).parents[2]
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def http_client(url, token=None):
    def post(body, headers):
        request = urllib.request.Request(f"{url}/graphql", body.encode(), headers)
        try:
            response = OPENER.open(request, timeout=30)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.read()

    return Client(post, token)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def graphql_requests_counted(url, token):
    request = urllib.request.Request(f"{url}/metrics", None, {"Authorization": f"Bearer {token}"})
    with OPENER.open(request, timeout=30) as response:
        found = re.search(rb'_seconds_count{route="graphql"} (\d+)', response.read())
    return int(found[1]) if found else 0


def assert_long_addresses_are_explained(url, token):
    def get(count):
        ids = "&".join(
            f"i=tag%3Agoogle.com%2C2005%3Areader%2Fitem%2F{n:016x}" for n in range(count)
        )
        address = f"{url}/reader/api/0/stream/items/contents?{ids}"
        return OPENER.open(urllib.request.Request(address, None, headers), timeout=30)

    headers = {"Authorization": f"GoogleLogin auth={token}"}
    with get(120) as response:
        assert response.status == 200
    with pytest.raises(urllib.error.HTTPError, match="414") as refused:
        get(200)
    assert b"Send its parameters with POST" in refused.value.read()


class Commands:
    def __init__(self, folder, database_url):
        self.folder = folder
        self.env = {
            **os.environ,
            **{f"FEEDLOOM_{name.upper()}": str(value) for name, value in TEST_SETTINGS.items()},
            "DATABASE_URL": database_url,
            "PYTHONPATH": os.pathsep.join([str(ROOT / "tests/support/site"), str(ROOT)]),
        }
        self._started = []

    def use_shipped_settings(self):
        """All but the address guard, which would refuse loopback."""
        for name in TEST_SETTINGS.keys() - {"allowed_networks"}:
            del self.env[f"FEEDLOOM_{name.upper()}"]

    def run(self, *words, stdin="", check=True, **env):
        done = subprocess.run(
            [sys.executable, "-m", "cli", *words],
            cwd=self.folder,
            env={**self.env, **env},
            input=stdin,
            text=True,
            capture_output=True,
            timeout=120,
        )
        assert not (check and done.returncode), done.stderr
        return done

    def start(self, *words, program=(sys.executable, "-m", "cli"), **env):
        """In a process group of its own. Its output gathers in the file `process.log`."""
        log = self.folder / f"process-{len(self._started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*program, *words],
                cwd=self.folder,
                env={**self.env, **env},
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        process.log = log
        self._started.append(process)
        return process

    def serve(self, **env):
        """The process, with its address as `url`."""
        process = self.start("serve", "--port", "0", **env)
        greeting = until(lambda: "Ctrl-C" in (text := process.log.read_text()) and text)
        process.url = re.search(r"http://[\d.]+:\d+", greeting)[0]
        return process

    def token(self, email, *flags):
        """Adds a user."""
        self.run("user", "add", email, "--password-stdin", *flags, stdin=PASSWORD + "\n")
        return self.run("token", email).stdout.strip()

    def close(self):
        for process in self._started:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        for process in self._started:
            assert "LeftTheMachine" not in process.log.read_text()


def stop_cleanly(processes):
    for process in processes:
        process.terminate()
    for process in processes:
        assert process.wait(25) == 0
        assert "event=bug" not in process.log.read_text()

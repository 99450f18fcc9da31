"""The contract "Only the fetcher makes requests" can fail. `make lint` runs it on the source."""

import tomllib

import pytest

from tests.support.connections import NoConnections
from tests.support.processes import ROOT

CONTRACTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
[OPTIONS] = [options for options in CONTRACTS["contracts"] if options["type"] == "no_connections"]
CONTRACT = NoConnections(OPTIONS["name"], {}, OPTIONS)
CLIENTS = """_socket asyncio boto3 botocore celery ctypes ftplib feedparser http.client imaplib
    importlib kombu logging.handlers multiprocessing.connection poplib psycopg pycurl redis requests
    sentry_sdk smtplib socketserver ssl subprocess trafilatura urllib.request urllib.robotparser
    urllib3 webbrowser xmlrpc.client a_library_installed_later"""


@pytest.mark.parametrize(
    "source",
    [
        *(f"import {name}" for name in CLIENTS.split()),
        "from urllib import request",
        "def send():\n    from smtplib import SMTP as Mail",
        "import urllib.parse\nurllib.request.urlopen(url)",
        "import socket as net\nnet.create_connection(address)",
        "import socket\nnet = socket",
        "from socket import *",
        "import os\nos.system(command)",
        "from lxml import etree\netree.parse(url)",
        "from prometheus_client import push_to_gateway",
        "from sqlalchemy import create_engine",
        "import xml.sax\nxml.sax.parse(url, handler)",
        "__import__('smtplib')",
    ],
)
def test_a_way_to_open_a_connection_is_refused(source):
    assert CONTRACT.breaches("api.app", source)


def test_a_module_that_serves_sockets_may_not_dial_out():
    serving = "import socket\nplain = socket.socket()"
    assert CONTRACT.breaches("api.pacing", serving) == []
    assert CONTRACT.breaches("api.pacing", f"{serving}\nplain.connect(to)") == [
        (3, "socket.connect")
    ]


@pytest.mark.parametrize(("name", "is_kept"), [("urllib.parse", True), ("urllib.request", False)])
def test_the_contract_reads_the_packages_files(tmp_path, monkeypatch, name, is_kept):
    (tmp_path / "api/new").mkdir(parents=True)
    (tmp_path / "api/new/mail.py").write_text(f"import {name}")
    monkeypatch.chdir(tmp_path)
    assert CONTRACT.check(graph=None, verbose=False).kept is is_kept

"""`feedloom serve`: the web process and the worker, which stand and fall together."""

import os
import signal
import socket
import subprocess
import sys
import time
from typing import TYPE_CHECKING

import click

from cli import signals
from cli.group import main, open_database
from models.base import runtime

if TYPE_CHECKING:
    from models.database import Database

STOP_SECONDS = 24


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65_535), help="Default: $PORT, else 8000.")
def serve(host: str, port: int | None) -> None:
    """Run the web process and a worker."""
    db = open_database()
    with listen(host, db.settings.port if port is None else port) as listener:
        _greet(db, host, listener.getsockname()[1])
        db.close()
        stops: list[int] = []
        for number in signals.STOP_SIGNALS:
            signal.signal(number, lambda number, _: stops.append(number))
        children = {
            "web process": _start("web", str(listener.fileno()), keep_open=listener.fileno()),
            "worker": _start("worker"),
        }
    while not stops and all(child.poll() is None for child in children.values()):
        time.sleep(0.1)
    dead = {} if stops else {n: c.returncode for n, c in children.items() if c.poll() is not None}
    _stop(list(children.values()))
    for name, code in dead.items():
        how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
        raise click.ClickException(f"The {name} {how}, so Feedloom has stopped.")


def listen(host: str, port: int) -> socket.socket:
    """Before anything else, so that a taken port does not cost the admin's one-time sign-in."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise click.ClickException(
            f"Cannot listen on {host} port {port}: {reason}. Choose another with --port or --host."
        ) from None
    # gunicorn sets this too, but a client that came sooner would wait 40 ms for every reply.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _greet(db: "Database", host: str, port: int) -> None:
    from models.accounts import first_admin, tokens

    listening = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
    lines = [f"Feedloom is at {listening}"]
    if db.settings.base_url:
        lines = [f"Feedloom is at {db.settings.base_url}, and listens on {listening}"]
    if admin := first_admin.create(db):
        lines += [
            "",
            "The admin's sign-in, shown this once:",
            f"  Email:    {admin.user.email}",
            f"  Password: {admin.generated_password or '(from FEEDLOOM_ADMIN_PASSWORD)'}",
            f"  Token:    {tokens.create(db, admin.user.id, 'First start')[0]}",
        ]
    click.echo("\n".join([*lines, "", "Ctrl-C stops it."]))


def _start(*arguments: str, keep_open: int | None = None) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "cli", *arguments, "--supervised"],
        env=runtime.child_environment(),
        stdin=subprocess.PIPE,
        pass_fds=[] if keep_open is None else [keep_open],
    )


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()


@main.command(hidden=True)
@click.argument("listener", type=int)
@signals.supervised
def web(listener: int) -> None:
    """gunicorn, on the socket that `serve` has opened."""
    from gunicorn.app.base import BaseApplication

    from cli import web_server
    from wsgi import app

    options = {
        **vars(web_server),
        "bind": f"fd://{listener}",
        "workers": os.environ.get("WEB_CONCURRENCY") or 2,
        "graceful_timeout": 10,
        "loglevel": "warning",
    }

    class Server(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in options.items():
                if name in self.cfg.settings:
                    self.cfg.set(name, value)

        def load(self) -> object:
            return app

    Server().run()

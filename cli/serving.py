"""`feedloom serve`: the web process and the worker, which stand and fall together."""

import os
import signal
import socket
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import click

from cli import fetching, forks, signals
from cli.forks import Fork
from cli.group import main
from models.base import runtime

if TYPE_CHECKING:
    from models.database import Database

STOP_SECONDS = 24


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65_535), help="Default: $PORT, else 8000.")
def serve(host: str, port: int | None) -> None:
    """Run the web process and a worker."""
    runtime.stop_collecting()
    from models import startup

    db = startup.set_up()
    with listen(host, db.settings.port if port is None else port) as listener:
        lifeline = os.pipe()
        # Apart, so that it runs while the rest loads, and what migrations load is not kept.
        preparing = Fork("start", partial(_prepare, db, host, listener.getsockname()[1]), lifeline)
        run_web = _load_web(db, listener)
        if status := preparing.wait():
            raise _death("start", status) if status < 0 else click.exceptions.Exit(status)
        runtime.freeze()
        stops: list[int] = []
        for number in signals.STOP_SIGNALS:
            signal.signal(number, lambda number, _: stops.append(number))
        children = {"web process": Fork("web", run_web, lifeline)}
    children["worker"] = Fork("worker", partial(fetching.work, db), lifeline)
    while not stops and not any(child.has_ended() for child in children.values()):
        time.sleep(0.1)
    dead = {} if stops else {n: c.status for n, c in children.items() if c.status is not None}
    forks.stop(children.values(), STOP_SECONDS)
    for name, code in dead.items():
        raise _death(name, code)


def _death(name: str, code: int) -> click.ClickException:
    how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
    return click.ClickException(f"The {name} {how}, so Feedloom has stopped.")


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


def _prepare(db: "Database", host: str, port: int) -> None:
    """Bring the database up to date, make its first admin, and say how to sign in."""
    from models import startup
    from models.accounts import first_admin, tokens

    runtime.freeze()
    startup.bring_up_to_date(db)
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
    db.close()


def _load_web(db: "Database", listener: socket.socket) -> Callable[[], object]:
    """Load the application, and return a function that runs gunicorn with it on this socket."""
    # gunicorn reads this as it loads, and fails on an empty value.
    os.environ["WEB_CONCURRENCY"] = str(db.settings.web_concurrency)
    from gunicorn.app.base import BaseApplication

    from api.app import create_app
    from cli import web_server, web_worker

    app = create_app(db, is_one_of_many=True)
    options = {
        **vars(web_server),
        "bind": f"fd://{listener.fileno()}",
        "worker_class": web_worker.Worker,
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

    def run() -> None:
        listener.detach()  # gunicorn closes it
        server.run()

    server = Server()
    return run

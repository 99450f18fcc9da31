"""The first count of 20 views in a new web process, which remembers nothing yet."""

import argparse
from contextlib import ExitStack
from functools import partial

from benchmarks.rig import library
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import cpu_seconds, family, seconds, stopping
from benchmarks.rig.product import Api, Product, product
from models.features.views import views

SIDEBAR = "{ views { id name unreadCount(fold: true) } }"


def first_count(ours: Product, server: Postgres | None) -> str:
    def processor_seconds() -> float:
        return sum(map(cpu_seconds, family(web.pid))) + (server.cpu_seconds() if server else 0)

    with stopping(ours.start_web()) as web:
        api = Api(ours.port, ours.token)
        api("{ views { id } }")  # the process's start is no part of the count
        before, took = processor_seconds(), seconds(partial(api, SIDEBAR))
        return f"{took:.2f} s ({processor_seconds() - before:.2f} s of processor)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="articles, half of them unread")
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        server = stack.enter_context(Postgres().running()) if options.postgres else None
        ours = stack.enter_context(product(server))
        ours.add_user(library.CAUGHT_UP)
        library.fill_ours(ours, options.size)
        for name, query in library.view_queries().items():
            views.save(ours.db, 1, views.Definition(name, query))
        if server:
            server.execute("CHECKPOINT")
        for _ in range(5):
            print(first_count(ours, server), flush=True)


if __name__ == "__main__":
    main()

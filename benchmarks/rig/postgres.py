"""A throwaway PostgreSQL with the default settings, durable commits among them."""

import itertools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from benchmarks.rig.processes import cpu_seconds, family, free_port, shared_megabytes


class Postgres:
    def __init__(self) -> None:
        self.port = free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="feedloom-postgres-"))
        self._numbers = itertools.count()
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self._programs = (debian[-1] if debian else Path(shutil.which("initdb")).resolve()).parent
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    @contextmanager
    def running(self) -> Iterator["Postgres"]:
        try:
            if self._user:
                shutil.chown(self._folder, self._user)
            self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8")
            self.start()
            try:
                yield self
            finally:
                self.crash()
        finally:
            shutil.rmtree(self._folder)

    def start(self) -> None:
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "--log", f"{self._folder}/log", "-o", options)

    def crash(self) -> None:
        """Stop without a checkpoint, so that the next start has to recover."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self) -> str:
        name = f"bench_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def drop(self, url: str) -> None:
        """Or its vacuuming and checkpoints would fall into the next measurement."""
        name = url.rpartition("/")[2].partition("?")[0]
        self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def execute(self, statement: str) -> None:
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def cpu_seconds(self) -> float:
        try:
            return sum(map(cpu_seconds, self._processes()))
        except (FileNotFoundError, ProcessLookupError):  # one ended; its parent now has its time
            return self.cpu_seconds()

    def megabytes(self) -> float:
        return sum(map(shared_megabytes, self._processes()))

    def _processes(self) -> list[int]:
        return family(int((self._folder / "postmaster.pid").read_text().split()[0]))

    def _url(self, name: str) -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}?sslmode=disable"

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._programs / program, "-D", self._folder, *arguments]
        subprocess.run(command, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)


def bytes_on_disk(url: str) -> int:
    with psycopg.connect(url) as connection:
        return connection.execute("SELECT pg_database_size(current_database())").fetchone()[0]

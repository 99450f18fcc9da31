import subprocess
import sys

import pytest

from fetcher import children
from fetcher.jobs.importing import cleaning, parallel
from models.base.errors import SetupError, Unavailable
from models.workflows.archive.records import Article, Feed

KILLED_MIDWAY = """
import itertools, os, signal
from fetcher.jobs.importing import parallel
from models.workflows.archive.records import Article
parallel.ALONE = 0
for _ in parallel.cleaned(itertools.repeat(Article(title="Tides"))):
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_second_process_gives_the_same_up_to_where_the_stream_breaks_off(monkeypatch):
    for name, number in {"ALONE": 2, "AT_ONCE": 2, "AHEAD": 1}.items():
        monkeypatch.setattr(parallel, name, number)
    articles = [Article(title=f"No. {n}", html="<p>Hi</p><script>x</script>") for n in range(8)]
    records, found = [*articles[:4], Feed(url="example.com"), *articles[4:]], []

    def breaking():
        yield from records
        raise Unavailable("Gone")

    with pytest.raises(Unavailable):
        found.extend(parallel.cleaned(breaking()))
    assert found == list(cleaning.cleaned(records))


def test_death_of_the_second_process_is_explained(monkeypatch):
    def die(*_):
        raise children.Died

    monkeypatch.setattr(parallel, "ALONE", 0)
    monkeypatch.setattr(children, "call", die)
    with pytest.raises(SetupError, match="Run the import again"):
        list(parallel.cleaned(iter([Article(title="Tides")] * parallel.AT_ONCE)))


def test_second_process_ends_when_the_first_is_killed():
    """The output ends only when no process holds it open."""
    ended = subprocess.run(
        [sys.executable, "-c", KILLED_MIDWAY], capture_output=True, timeout=60, check=False
    )
    assert ended.returncode == -9

import pytest

from fetcher.jobs.importing import cleaning, parallel
from models.base.errors import Unavailable
from models.workflows.moving.records import Article, Feed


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

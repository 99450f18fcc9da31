"""Fingerprints hash these results, so no expected value here may change."""

import time

import pytest

from fetcher.parsing.markup import wording

BASE = "https://harbour.test/a/"


@pytest.mark.parametrize(
    ("html", "words"),
    [
        ("<P>High\n  <b>water</b></P><p>at&nbsp;six &amp; a < b</p>", "High water\nat six & a < b"),
        ('<a title="a > b">Ebb</a><!-- <p>no</p> --><script>1 < 2</script>', "Ebb"),
        ("<p>Run</p><pre>\na  b\n  <i>c</i>\n</pre>", "Run\na  b\n  c"),
        ("Ebb<Br>tide<PRE>a  b</PRE>", "Ebb\ntide\na  b"),
        ("<table><tr><td>1</td><td>2</td></tr></table>", "1 2"),
        ('Ebb<script src="/a.js"/> tide<style>p {}', "Ebb tide"),
        ('<iframe src="//youtube.com/embed/x1">No</iframe>', "https://www.youtube.com/watch?v=x1"),
        ('<embed src="/map" title="Chart">Key', "Chart\nKey"),
        (f"&#{'1' * 5000};", "\ufffd;"),
    ],
    ids=lambda value: value[:20],
)
def test_words(html, words):
    assert wording.text(html) == words


@pytest.mark.parametrize(
    ("html", "spelling"),
    [
        ("<P class=x><img src=b.png alt='B'/></P>", f'<p><img src="{BASE}b.png" alt="B"></p>'),
        ('<img src="/wait.gif" data-src="b.png">', f'<img src="{BASE}b.png">'),
        ('<p><img src="/pixel" width="1" height="1"></p>', ""),
    ],
)
def test_pictures(html, spelling):
    assert wording.pictures(html, BASE) == spelling


@pytest.mark.parametrize(
    "piece", ["<", "<a ", '<a b="', "<pre ", "<pre>", "<svg>", "<!--", "<embed "]
)
def test_unclosed_markup_takes_linear_time(piece):
    began = time.process_time()
    wording.text(piece * 200_000)
    wording.pictures(piece * 200_000, BASE)
    assert time.process_time() - began < 5

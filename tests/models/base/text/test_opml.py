import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.base.text.characters import one_line
from models.base.text.opml import OpmlError, Outline, read_opml, write_opml

URL = "https://mill.example/feed?a=1&copy=2"
ADDRESS = f'xmlUrl="{URL}"'


def opml(rows):
    return f"<opml><head><title>Mine</title></head><body>{rows}</body></opml>"


@pytest.mark.parametrize(
    ("row", "title"),
    [
        (f'<outline text="A & B&nbsp;&eacute;" title="Old" {ADDRESS}/>', "A & B é"),
        (f"<OUTLINE TITLE='A' XMLURL=' {URL} '></OUTLINE>", "A"),
        (f'<outline text="" {ADDRESS}/>', None),
        (f'<outline text="The "Best" One" {ADDRESS}/>', 'The "Best" One'),
        (f'<outline text="a < b\x08" description="<p>x</p>" {ADDRESS}/>', "a < b"),
        (f'<outline text="A" description="<a href="/x">x</a>" {ADDRESS}/>', "A"),
        (f'<outline text=A text="B" own:id="1" {ADDRESS} />', "A"),
        (f'<outline type="RSS" text="A" url="{URL}"/>', "A"),
        (f'<outline text="A" {ADDRESS}>', "A"),
        (f"<outline {ADDRESS.replace('&', '&amp;amp;')}/>", None),
        (f'<outline isComment="true"><outline xmlUrl="/x"/></outline><outline {ADDRESS}/>', None),
        (f'<outline text="A" htmlUrl="{URL}"/><outline text="Empty folder"/>', "A"),
    ],
)
def test_rows_are_read_as_other_readers_write_them(row, title):
    assert list(read_opml(opml(row))) == [Outline(URL, title, ())]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1251"])
def test_any_encoding_is_read(encoding):
    text = f'\n<?xml version="1.0" encoding="{encoding}"?>' + opml(
        f'<outline text="Мост" {ADDRESS}/>'
    )
    assert [*read_opml(text.encode(encoding))] == [*read_opml(text)] == [Outline(URL, "Мост", ())]


def test_folders_nest_and_rows_are_not_merged():
    row = f"<outline {ADDRESS}/>"
    rows = (
        f'<outline text="A"><outline title="B">{row}</outline><outline>{row}</outline></outline>'
        f'<outline {ADDRESS} text="Feed">{row}</outline><outline {ADDRESS} category="/C/D, E"/>'
    )
    folders = [outline.folders for outline in read_opml(opml(rows))]
    assert folders == [("A/B",), ("A",), (), (), ("C/D", "E")]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (b"", "empty"),
        (b"PK\x03\x04", "archive"),
        (b"<rss><channel/></rss>", "a feed"),
        (b"<html></html>", "not OPML"),
        (opml("")[:-4], "cut off"),
        (opml('<outline text="Open">'), "not well-formed.*line 1"),
        (opml("<outline>" * 300 + "</outline>" * 300), "nest"),
    ],
)
def test_refusal_names_its_cause(document, cause):
    with pytest.raises(OpmlError, match=cause):
        read_opml(document)


NAMES = st.text("ab/ &<\"'é,", min_size=1).map(one_line).filter(bool)


@given(st.lists(st.tuples(st.none() | NAMES, st.lists(NAMES, unique=True)), max_size=4))
def test_what_is_written_reads_back(feeds):
    outlines = [Outline(f"{URL}{n}", title, tuple(names)) for n, (title, names) in enumerate(feeds)]
    rows = [
        Outline(each.url, each.title, folders)
        for each in outlines
        for folders in [(name,) for name in each.folders] or [()]
    ]
    assert sorted(read_opml(write_opml(outlines, {})), key=repr) == sorted(rows, key=repr)


def test_export_nests_folders_and_names_the_site():
    text = write_opml([Outline(URL, "A\0", ("B/C",))], {URL: "https://mill.example/"})
    assert '<outline text="C" title="C">' in text
    assert 'htmlUrl="https://mill.example/"' in text

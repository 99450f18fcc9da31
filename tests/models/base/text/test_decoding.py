import pytest

from models.base.text.decoding import decode

RUSSIAN = "Мельница снова работает, и муку можно купить каждую субботу утром"
JAPANESE = "水車小屋は毎週土曜日の朝に開いています。小麦粉を買うことができます"
WESTERN = "“Crêpes” à 4 €"


def document(text, declared=""):
    return f'<?xml version="1.0" encoding="{declared}"?><a>{text}</a>'


@pytest.mark.parametrize(
    ("text", "actual", "label"),
    [
        (RUSSIAN, "utf-8", "UTF-8"),
        (RUSSIAN, "utf-16", "UTF-16"),
        (RUSSIAN, "utf-32", "UTF-32"),
        (RUSSIAN, "koi8-r", "KOI8-R"),
        (JAPANESE + "①", "cp932", "Shift_JIS"),
        (JAPANESE, "iso2022_jp", "ISO-2022-JP"),
        ("朱镕基😀", "gb18030", "gb2312"),
        ("Łódź", "iso8859-2", "iso-8859-2"),
        (WESTERN, "cp1252", "iso-8859-1"),
        (WESTERN, "cp1252", "us-ascii"),
    ],
)
def test_either_label_is_enough(text, actual, label):
    assert decode(document(text, label).encode(actual)) == document(text, label)
    assert decode(document(text).encode(actual), f"text/xml; charset={label}") == document(text)


@pytest.mark.parametrize(
    ("text", "actual", "declared", "header"),
    [
        (RUSSIAN, "utf-8-sig", "koi8-r", "latin-1"),
        (RUSSIAN, "utf-16", "utf-8", "utf-8"),
        (RUSSIAN, "cp1251", "utf-8", '"windows-1251"'),
        (RUSSIAN, "utf-8", "", ""),
        (RUSSIAN, "utf-8", "utf-8", "iso-8859-1"),
        (RUSSIAN, "utf-8", "windows-1251", ""),
        (RUSSIAN, "cp1251", "windows-1251", "utf-8"),
        (RUSSIAN, "koi8-r", "koi8-r", "iso-8859-1"),
        (RUSSIAN, "utf-16-le", "", "utf-16le"),
        (RUSSIAN, "utf-8", "utf-8", "utf-16"),
        (RUSSIAN, "utf-16-be", "", "utf-16be"),
        (WESTERN, "cp1252", "", ""),
        (WESTERN + r" \x41", "utf-8", "unicode-escape", "zlib"),
        (WESTERN + r" \x41", "utf-8", "zlib", "unicode-escape"),
    ],
)
def test_missing_or_outranked_label_does_no_harm(text, actual, declared, header):
    whole = document(text, declared)
    assert decode(whole.encode(actual), f"text/xml; charset={header}") == whole


@pytest.mark.parametrize("label", ["koi8-r", "utf-16"])
def test_blank_lines_do_not_hide_the_encoding(label):
    assert decode(b"\r\n" + document("Я", label).encode(label)) == document("Я", label)


@pytest.mark.parametrize(("text", "label"), [(RUSSIAN, "utf-8"), (JAPANESE, "euc-jp")])
def test_stray_byte_spoils_nothing_else(text, label):
    assert decode(text.encode(label) + b"\xff.", f"a/b;charset={label}") == text + "\ufffd."


def test_page_can_break_off_anywhere():
    page = '<?xml version="1.0" encoding="utf-8"?><!-- a --><META name=a><meta charset="utf-8">'
    starts = [text[:n] for text in (page, page.partition("?>")[2]) for n in range(len(text))]
    assert [decode(start.encode()) for start in starts] == starts

import pytest

from models.text.decoding import decode

RUSSIAN = "Мельница снова работает, и муку можно купить каждую субботу утром"
JAPANESE = "水車小屋は毎週土曜日の朝に開いています。小麦粉を買うことができます"
WESTERN = "“Crêpes” à 4 €"


@pytest.mark.parametrize(
    ("text", "actual", "declared", "header"),
    [
        (RUSSIAN, "utf-8-sig", "koi8-r", "latin-1"),
        (RUSSIAN, "utf-8", "utf-16", "windows-1251"),
        (RUSSIAN, "utf-16", "utf-8", "utf-8"),
        (RUSSIAN, "utf-16-le", "", ""),
        (RUSSIAN, "utf-16-be", "", ""),
        (RUSSIAN, "utf-32", "", ""),
        (RUSSIAN, "utf-32-be", "", ""),
        (RUSSIAN, "cp1251", "utf-8", '"windows-1251"'),
        (RUSSIAN, "cp1251", "windows-1251", "utf-8"),
        (RUSSIAN, "cp1251", "koi8-r", "windows-1251"),
        (RUSSIAN, "koi8-r", "KOI8-R", "ISO-8859-1"),
        (RUSSIAN, "cp1251", "utf-8", ""),
        (RUSSIAN, "cp1251", "iso-8859-1", ""),
        (RUSSIAN, "cp1251", "", "ISO-8859-1"),
        ("·" * 40 + " Ääää", "cp1252", "iso-8859-1", ""),
        ("„Fuß“ à é", "cp1252", "", ""),
        (JAPANESE + "①", "cp932", "Shift_JIS", ""),
        (JAPANESE, "cp932", "x-sjis", "euc-jp"),
        (JAPANESE, "iso2022_jp", "ISO-2022-JP", ""),
        (JAPANESE, "cp932", "", ""),
        (JAPANESE, "euc_jp", "", ""),
        ("朱镕基", "gbk", "gb2312", ""),
        ("Łódź", "iso8859-2", "iso-8859-2", ""),
        (WESTERN, "cp1252", "iso-8859-1", ""),
        (WESTERN, "cp1252", "us-ascii", ""),
        (WESTERN, "cp1252", "utf-8", "utf-8"),
        (WESTERN, "cp1252", "unicode-escape", "zlib"),
        (WESTERN, "cp1252", "nonsense", "utf-16"),
    ],
)
def test_text_survives_whatever_its_labels_say(text, actual, declared, header):
    document = f'<?xml version="1.0" encoding="{declared}"?><a>{text}</a>'
    assert decode(document.encode(actual), f"text/xml; charset={header}") == document


def test_stray_byte_does_not_spoil_utf8():
    assert decode(RUSSIAN.encode() + b" it\x92s") == f"{RUSSIAN} it’s"


def test_stray_byte_does_not_spoil_a_legacy_encoding():
    assert decode(JAPANESE.encode("euc_jp") + b"\xff", "a/b;charset=euc-jp") == JAPANESE + "\ufffd"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (b"\r\n" + "<é/>".encode("utf-16"), "<é/>"),
        (b"Notice\xfe\xff" + "<é/>".encode("utf-16-be"), "<é/>"),
        (b"\xff\xfe" + "<é/>".encode(), "<é/>"),
        (b"caf\xc3\xa9, it\x92s d\xe9j\xe0", "café, it’s déjà"),
        (b"a \xed\xa0\xbd\xed\xb8\x80", "a 😀"),
    ],
)
def test_document_that_two_programs_wrote_is_read(body, text):
    assert decode(body) == text

import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from models.base.text.characters import one_line, storable


@given(st.text(st.characters(categories=["Cc", "Cs", "Ll", "So", "Cf", "Zs"])))
def test_only_controls_and_surrogates_are_dropped(text):
    kept = [c for c in text if c in "\n\t" or unicodedata.category(c) not in ("Cc", "Cs")]
    assert storable(text) == "".join(kept)


def test_characters_that_xml_forbids_are_dropped():
    assert [storable("a\ufffe"), storable("a\uffff")] == ["a", "a"]


def test_one_line_keeps_words_apart():
    assert one_line(" a\rb\n\tc\0 ") == "a b c"

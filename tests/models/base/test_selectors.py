import pytest

from models.base.errors import BadInput
from models.base.selectors import check_css


@pytest.mark.parametrize(
    "selector",
    ["article .body, #x > p:not(.ad)", 'p:contains("a|b")', "[lang|=en]", "div:has(img)"],
)
def test_a_good_selector_is_kept(selector):
    assert check_css("selector", f" {selector}\n") == selector


@pytest.mark.parametrize(
    ("selector", "problem"),
    [
        ("div >", "character 6: it ends too soon"),
        ("div, , p", 'character 6: ", p"'),
        ("//div[@id]", "character 1"),
        ("p:first-child a:nope", 'character 16: ":nope"'),
        ("p::before", "character 2"),
        ("div svg|a", "character 8"),
        ('a[b="c', "character 5"),
        (":is(" * 120, "character"),
        ("p" * 501, "the limit is 500"),
    ],
)
def test_a_bad_selector_is_refused_with_its_place(selector, problem):
    with pytest.raises(BadInput) as refusal:
        check_css("selector", selector)
    assert problem in str(refusal.value)

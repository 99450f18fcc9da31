import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fetcher.jobs.digests import prompts
from models.features.digests.summaries import Wishes


def clipping(title="Tide", excerpt="word " * 200, topic=0, article_id=1):
    return prompts.Excerpt(topic, article_id, title, "Harbour Notes", "Today", excerpt)


def articles(prompt):
    return [json.loads(line) for line in prompt.user.split("\n")[: len(prompt.given)]]


@settings(max_examples=40)
@given(st.lists(st.builds(clipping, st.text(), st.text()), min_size=1), st.integers(2000, 5000))
def test_any_text_stays_data_within_the_budget(excerpts, budget):
    prompt = prompts.build(excerpts, Wishes("Be brief.", "Welsh"), budget)
    assert len(prompt.system) + len(prompt.user) <= budget
    assert prompt.system.endswith("Write in Welsh. The reader adds: Be brief.")
    titles = [excerpt.title for excerpt in excerpts[: len(prompt.given)]]
    assert [article["title"] for article in articles(prompt)] == titles


def test_excerpts_shrink_before_second_reports_are_left_out():
    excerpts = [clipping(topic=topic) for _ in range(2) for topic in range(5)]
    roomy, tight, tiny = (prompts.build(excerpts, Wishes(), n) for n in (60_000, 4000, 2000))
    assert [article["topic"] for article in articles(tiny)] == [1, 1, 2, 3, 4, 5]
    lengths = [len(articles(prompt)[0]["excerpt"]) for prompt in (roomy, tight, tiny)]
    assert 999 == lengths[0] > lengths[1] > lengths[2] >= prompts.SHORTEST_EXCERPT - 1


@pytest.mark.parametrize(
    ("reply", "passages"),
    [
        ("A [1]. B [2][3].", {0: [("A.", [10]), ("B.", [20, 30])]}),
        ("A. [1, 2] B", {0: [("A.", [10, 20]), ("B", [])]}),
        ("Intro.\n\nC【3】。", {1: [("C。", [30])]}),
        ("A [1-3]. B [2 – 999999].", {0: [("A.", [10, 20, 30]), ("B.", [20, 30])]}),
        ("A [n: 1][n=2]. B [n1, n9].", {0: [("A.", [10, 20]), ("B.", [10])]}),
        ("A [0] [4] [1][1].\nB [99].", {0: [("A.", [10])]}),
    ],
)
def test_citations(reply, passages):
    listed = [clipping(topic=n // 3, article_id=10 * n) for n in (1, 2, 3)]
    assert prompts.passages_by_topic(reply, listed) == passages

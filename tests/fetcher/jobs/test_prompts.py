import json

from hypothesis import given, settings
from hypothesis import strategies as st

from fetcher.jobs import prompts
from models.features.digests.summaries import Excerpt
from tests.support.loom import START


def clipping(title="Tide", excerpt="word " * 200):
    return Excerpt(title, "Harbour Notes", START, excerpt)


def articles(prompt):
    return [json.loads(line) for line in prompt.user.split("\n")[: prompt.article_count]]


@settings(max_examples=40)
@given(st.lists(st.builds(clipping, st.text(), st.text()), min_size=1), st.integers(2000, 5000))
def test_any_text_stays_data_within_the_budget(excerpts, budget):
    prompt = prompts.build(excerpts, budget)
    assert len(prompt.system) + len(prompt.user) <= budget
    titles = [one.title for one in excerpts[: prompt.article_count]]
    assert [article["title"] for article in articles(prompt)] == titles


def test_excerpts_shrink_before_articles_are_left_out():
    roomy, tight, tiny = (prompts.build([clipping()] * 10, n) for n in (60_000, 4000, 1500))
    assert [one.article_count for one in (roomy, tight, tiny)] == [10, 10, 4]
    lengths = [len(articles(one)[0]["excerpt"]) for one in (roomy, tight, tiny)]
    assert 999 == lengths[0] > lengths[1] > lengths[2] >= prompts.SHORTEST_EXCERPT - 1

from models.feature import ArticleField, Feature
from models.features.full_text import archive, full_text, full_text_results
from models.features.full_text.tables import full_texts

FULL_TEXT = Feature(
    tables=[full_texts],
    on_deliver=full_text.want_for_feeds,
    on_star=full_text.want_for_stars,
    on_withdraw=full_text.forget,
    on_prune=full_text_results.fail_forgotten,
    article_field=ArticleField("full_text", archive.FullText, archive.export, archive.restore),
    left_out={"full_texts.selector": "It only tells whether asking again reads the page anew."},
)

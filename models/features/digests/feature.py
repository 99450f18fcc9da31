from models.feature import Feature
from models.features.digests import archive, summaries, tables

DIGESTS = Feature(
    tables=[tables.summaries],
    on_remove_view=summaries.forget_view,
    purge=summaries.fail_forgotten,
    account_records=archive.DIGESTS,
    left_out={
        "summaries.error": "A digest that has failed is not archived.",
        **dict.fromkeys(
            ["summaries.topics", "summaries.left_out_count"],
            "The next server works out a period's topics anew.",
        ),
    },
)
SCHEDULES = Feature(
    tables=[tables.summary_schedules],
    account_records=archive.SCHEDULES,
    left_out=dict.fromkeys(
        ["summary_schedules.next_at", "summary_schedules.covered_until"],
        "It tells what has happened on this server.",
    ),
)
PREFERENCES = Feature(tables=[tables.topic_preferences], account_records=archive.PREFERENCES)

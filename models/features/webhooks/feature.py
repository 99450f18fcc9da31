from functools import partial

from models.feature import AccountRecords, Feature
from models.features.webhooks import archive, posts, tables, webhooks

WEBHOOKS = Feature(
    tables=[tables.webhooks],
    watches_views=tables.webhooks,
    on_deliver=posts.queue_posts,
    on_page=partial(posts.queue_posts, only_alerts=True),
    on_remove_view=webhooks.lose_view,
    merge_feeds=webhooks.follow_merge,
    account_records=AccountRecords(archive.Webhook, archive.export, archive.restore),
    left_out=dict.fromkeys(
        ["webhooks.last_delivered_at", "webhooks.last_error"], "It tells of this server's posts."
    ),
)

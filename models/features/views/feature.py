from models.feature import AccountRecords, Feature
from models.features.views import archive, named_feeds, rules, tables, views

VIEWS = Feature(
    tables=[tables.views, tables.waiting_articles],
    on_deliver=rules.on_deliver,
    on_page=rules.on_page,
    on_title=named_feeds.follow_all_titles,
    on_rename=views.follow_renaming,
    on_unfollow=named_feeds.follow_removal,
    merge_feeds=named_feeds.follow_merge,
    purge=rules.purge_waits,
    account_records=AccountRecords(archive.View, archive.export, archive.restore),
    left_out={
        "views.public_name": "A published view gets a new address.",
        "waiting_articles": "No rule runs over what an import brings.",
    },
)

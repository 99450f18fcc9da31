"""What users follow: subscriptions, their edits, folders and OPML."""

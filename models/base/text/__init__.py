"""Text as other programs wrote it: what reading feeds and reading OPML have in common."""

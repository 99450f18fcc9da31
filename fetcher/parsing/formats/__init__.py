"""One reader for each format. All give a `Channel` of raw items."""

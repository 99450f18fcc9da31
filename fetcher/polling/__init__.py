"""One attempt at a source: download, parse, decide, record."""

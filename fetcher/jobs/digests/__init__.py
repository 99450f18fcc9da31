"""Making a digest: grouping its articles, and having a language model write of the top topics."""

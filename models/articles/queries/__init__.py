"""The query language: one tree for lists, counts, rules, webhooks, digests and streams."""

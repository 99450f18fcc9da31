"""Webhooks, which post new articles to other programs."""

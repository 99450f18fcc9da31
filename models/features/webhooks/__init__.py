"""Webhooks, which send articles and digests on to programs, people and read-later services."""

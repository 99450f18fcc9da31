"""Subscriptions: a thread for each stream, and one watcher that wakes them."""

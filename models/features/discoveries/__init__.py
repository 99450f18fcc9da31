"""Searches for the feeds behind an address."""

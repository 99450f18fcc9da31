"""Feeds' icons."""

"""Listing, searching and counting a user's articles."""

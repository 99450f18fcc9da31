"""Storing articles, giving them to feeds, and listing, searching and marking them."""

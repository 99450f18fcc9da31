"""Importing and exporting an account. Whatever is read or written is one stream of `records`."""

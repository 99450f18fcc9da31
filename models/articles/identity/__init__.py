"""Telling which stored article an item is: in its own source, in another, or in an import."""

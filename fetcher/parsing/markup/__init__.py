"""The HTML inside articles."""

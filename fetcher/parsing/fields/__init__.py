"""The rules for single fields, whichever format they came from."""

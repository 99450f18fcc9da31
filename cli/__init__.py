"""The `feedloom` command."""

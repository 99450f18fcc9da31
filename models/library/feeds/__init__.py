"""A user's feeds and folders."""

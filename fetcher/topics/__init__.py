"""Grouping a period's articles by event, and ranking the groups. Pure, and for a child process."""

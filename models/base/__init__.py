"""What everything else builds on: settings, errors, logs, URLs, paging and text."""

"""Feature."""

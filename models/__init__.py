"""Settings, tables, and every query and write."""

"""Features. Each is a folder with its tables and queries, and a line in `listed.FEATURES`."""

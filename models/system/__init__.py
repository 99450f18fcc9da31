"""Records of the whole server: the change log, events and global settings."""

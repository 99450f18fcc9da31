"""A reader for each kind of file. `files` tells which of them a file needs."""

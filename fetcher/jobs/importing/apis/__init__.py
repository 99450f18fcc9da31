"""A reader for each API of other servers. `servers` signs in, and tells which one it has."""

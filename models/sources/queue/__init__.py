"""When a source is due, and which worker may fetch it."""

"""The worker: everything that talks to the web."""

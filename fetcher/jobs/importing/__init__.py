"""Importing: each kind of file or server yields records, which are cleaned and then written."""

from fetcher.jobs.importing.job import KIND

__all__ = ["KIND"]

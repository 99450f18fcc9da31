"""Recording what the worker found when it fetched a source."""

"""Keeping other programs in step: the change log that they pull, and the webhooks that push."""

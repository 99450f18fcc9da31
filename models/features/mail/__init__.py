"""Newsletters: their secret addresses, the state of the mailbox, and what messages bring along."""

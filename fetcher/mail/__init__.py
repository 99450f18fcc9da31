"""Newsletters: reading the operator's mailbox. Nothing here is loaded on a server without one."""

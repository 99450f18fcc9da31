"""Digests of a user's day, written by a language model."""

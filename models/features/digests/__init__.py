"""Digests: a period's articles as ranked topics, of which a language model may write."""

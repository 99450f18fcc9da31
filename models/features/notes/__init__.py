"""Notes: a user's remarks on articles, and the passages that they have marked."""

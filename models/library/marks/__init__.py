"""Which articles a user has, and what they have done to them."""

"""Following feeds, changing their addresses, merging and removing them."""

"""One user's feeds, folders, marks and tags, and the lists and counts that come of them."""

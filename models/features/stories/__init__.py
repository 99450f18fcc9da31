"""Stories: the copies of one article in several feeds, shown once."""

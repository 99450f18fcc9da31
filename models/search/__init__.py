"""The words of the search index, and the query language that lists and rules share."""

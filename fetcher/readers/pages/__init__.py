"""Reading the list of posts on a web page that has no feed. Pure."""

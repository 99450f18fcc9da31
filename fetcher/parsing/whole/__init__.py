"""What it takes to get all of an article from its site, beyond finding its main text."""

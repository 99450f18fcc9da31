"""Full text: an article as its own web page has it."""

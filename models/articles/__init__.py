"""What articles say, which all of their readers share."""

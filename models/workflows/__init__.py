"""What spans several subjects."""

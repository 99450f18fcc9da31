"""What the API returns and takes."""

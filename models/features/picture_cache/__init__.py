"""Articles' pictures, fetched for a reader so that their browser asks no publisher."""

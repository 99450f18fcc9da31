"""Moving an account in and out. Whatever is read or written is one stream of `records`."""

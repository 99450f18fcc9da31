"""The queue of background jobs, and the hosts whose turns all requests share."""

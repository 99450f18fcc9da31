"""What the worker sends out, on threads that no fetch needs: webhooks, and prompts for digests."""

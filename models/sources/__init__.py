"""The URLs that are polled: their state, their queue and their health."""

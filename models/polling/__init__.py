"""The queue of sources, and what an attempt writes."""

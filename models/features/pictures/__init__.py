"""The pictures that stars keep, so that they outlive their sites."""

"""All outbound traffic."""

"""What the exported `Database` is made from, at the address where 1.0.0 had it."""

from models.base.settings import Settings, load_settings

__all__ = ["Settings", "load_settings"]

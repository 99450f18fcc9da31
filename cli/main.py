"""The `feedloom` command, with the commands that each of these modules adds to it."""

from cli import accounts, data, fetching, moving, serving  # noqa: F401
from cli.group import main as main

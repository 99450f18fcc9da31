"""The features, in the order in which their hooks run. `models.feature` describes the hooks."""

from importlib import import_module

FOLDERS = (
    "full_text",  # says which articles wait for their text
    "page_images",
    "pictures",
    "stories",  # reads the copies of stories that were read
    "views",  # says which views the articles are in
    "webhooks",
    "notes",
    "digests",
    "discoveries",
    "icons",
    "websub",
)
# Each folder's `feature.py` has its `Feature`, under the folder's name in capitals.
FEATURES = [getattr(import_module(f"{__package__}.{n}.feature"), n.upper()) for n in FOLDERS]

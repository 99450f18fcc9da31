"""Programs that only some tests need."""

import os
import shutil

import pytest


def lacking(what):
    """Skips the test, or fails it where TEST_NO_SKIPS says that everything is installed."""
    (pytest.fail if os.environ.get("TEST_NO_SKIPS") else pytest.skip)(f"This test needs {what}.")


def program(name):
    return shutil.which(name) or lacking(name)

"""Programs that only some tests need."""

import os
import shutil

import pytest


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs {what}.")


def program(name):
    return shutil.which(name) or lacking(name)

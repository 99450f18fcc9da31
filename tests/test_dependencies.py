"""A library that is imported is declared and pinned, not just brought along by another."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from tests.support.processes import ROOT

CONFIG = tomllib.loads((ROOT / "pyproject.toml").read_text())
SOURCE = CONFIG["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
REQUIRED = CONFIG["project"]["dependencies"]
WITH_CELERY = REQUIRED + CONFIG["project"]["optional-dependencies"]["celery"]
WITH_DEV = WITH_CELERY + CONFIG["dependency-groups"]["dev"]
OURS = {name.removesuffix(".py") for name in SOURCE} | {"benchmarks", "tests"}


def names(requirements):
    return {re.sub(r"[_.]", "-", re.match(r"[\w.-]+", one)[0]).lower() for one in requirements}


def imported_by(place):
    for file in [place] if place.is_file() else place.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("places", "declared"),
    [(SOURCE, WITH_CELERY), (["benchmarks", "tests"], WITH_DEV)],
    ids=["source", "tests"],
)
def test_every_imported_library_is_declared(places, declared):
    modules = {module for place in places for module in imported_by(ROOT / place)}
    providers = packages_distributions()
    undeclared = {
        module
        for module in modules - OURS - sys.stdlib_module_names
        if not names(providers.get(module, [module])) & names(declared)
    }
    assert undeclared == set()


@pytest.mark.parametrize(
    ("file", "declared"), [("requirements.txt", REQUIRED), ("requirements-dev.txt", WITH_DEV)]
)
def test_every_declared_library_is_pinned(file, declared):
    assert names(declared) <= names((ROOT / file).read_text().splitlines())

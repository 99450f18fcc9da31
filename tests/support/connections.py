"""An import-linter contract that keeps packages from opening connections.

The built-in contracts cannot tell `urllib.parse` from `urllib.request`, and pass whatever they do
not list. This one refuses every name from outside the project that `pyproject.toml` does not allow.
"""

import ast
from pathlib import Path

from importlinter import Contract, ContractCheck, fields, output

# A module that may have a socket, to serve its clients, must not dial out with it.
DIALLING = {"connect", "connect_ex", "sendto", "sendmsg"}


def _words():
    return fields.ListField(subfield=fields.StringField())


def _used_names(tree):
    """Yield each import and each use of one, as its line, its full name and whether it imports."""
    imported = {"__import__": "builtins.__import__"}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                imported[alias.asname or top] = alias.name if alias.asname else top
                yield node.lineno, alias.name, True
        elif isinstance(node, ast.ImportFrom) and not node.level:
            for alias in node.names:
                imported[alias.asname or alias.name] = f"{node.module}.{alias.name}"
                yield node.lineno, f"{node.module}.{alias.name}", True
    attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    inner = {node.value for node in attributes}
    has_socket = "socket" in {name.partition(".")[0] for name in imported.values()}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute | ast.Name) and node not in inner:
            first, dot, rest = ast.unparse(node).partition(".")
            if has_socket and getattr(node, "attr", None) in DIALLING:
                yield node.lineno, f"socket.{node.attr}", False
            elif first in imported:
                yield node.lineno, imported[first] + dot + rest, False


class NoConnections(Contract):
    """Of the names in `allowed` and `forbidden` that a name starts with, the longest decides."""

    source_modules = _words()
    allowed = _words()
    forbidden = _words()
    allowed_in = _words()  # each a module, a colon, and the names that only this module may use

    def breaches(self, module, source):
        """Return the lines and names by which a module's source could open a connection."""
        own = [line.partition(":")[2] for line in self.allowed_in if line.startswith(f"{module}:")]
        verdicts = dict.fromkeys(" ".join(self.forbidden).split(), False)
        verdicts |= dict.fromkeys(" ".join([*self.allowed, *own]).split(), True)

        def is_allowed(name, is_import):
            starts = [start for start in verdicts if f"{name}.".startswith(f"{start}.")]
            if starts and verdicts[max(starts, key=len)]:
                return True
            return is_import and any(
                verdict and start.startswith(f"{name}.") for start, verdict in verdicts.items()
            )

        used = _used_names(ast.parse(source))
        return [(line, name) for line, name, is_import in used if not is_allowed(name, is_import)]

    def check(self, graph, verbose):
        found = [
            f"{file}:{line} uses {name}"
            for package in self.source_modules
            for file in sorted(Path(package).rglob("*.py"))
            for line, name in self.breaches(".".join(file.with_suffix("").parts), file.read_bytes())
        ]
        return ContractCheck(kept=not found, metadata={"breaches": found})

    def render_broken_contract(self, check):
        for breach in check.metadata["breaches"]:
            output.print_error(breach, bold=False)
        output.print_error("If a name can open no connection, allow it in pyproject.toml.")

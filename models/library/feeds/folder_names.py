"""How folders nest: `Tech/Python` is under `Tech`."""


def parts(name: str) -> tuple[str, ...]:
    """Split a name at its slashes. A name with an empty part, such as `/.`, stays whole."""
    found = tuple(part.strip() for part in name.split("/"))
    return found if all(found) else (name,)


def is_under(name: str, parent: str) -> bool:
    """Whether a name is the parent folder, or a folder below it."""
    start = parts(parent)
    return parts(name)[: len(start)] == start

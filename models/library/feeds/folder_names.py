"""How folders nest: `Tech/Python` is under `Tech`."""


def parts(name: str) -> tuple[str, ...]:
    """Spaces around a slash do not count. A name with an empty part, such as `/.`, is one part."""
    found = tuple(part.strip() for part in name.split("/"))
    return found if all(found) else (name,)


def is_under(name: str, parent: str) -> bool:
    """Whether it is that folder, or one below it."""
    start = parts(parent)
    return parts(name)[: len(start)] == start

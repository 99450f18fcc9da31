"""Each test has new engines, and each of those would compile every statement again."""

from sqlalchemy import Engine, event


class _ByKindOfDatabase(dict):
    """SQLAlchemy's keys start with the dialect, of which each engine has its own instance."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


def compile_once():
    cache = _ByKindOfDatabase()

    @event.listens_for(Engine, "engine_connect")
    def share(connection):
        connection.execution_options(compiled_cache=cache)

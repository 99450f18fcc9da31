"""The bound on a reply's bytes. Cost cannot foresee them, so they are counted as they come."""

from json.encoder import encode_basestring_ascii
from typing import Any

from graphql import ExecutionResult, GraphQLError
from graphql.pyutils import Path
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext

from models.base.errors import TooComplex

PUNCTUATION = 4  # "": and a comma
SHORT_VALUE = 4  # a number, a boolean or null, roughly


class _Overflow(BaseException):
    """Ends a reply that is too large. An `Exception` would only make one field null."""


def _size(value: object) -> int:
    return len(encode_basestring_ascii(value)) if isinstance(value, str) else SHORT_VALUE


class BoundedExecutor(StrawberryGraphQLCoreExecutionContext):
    _bytes = 0
    _path: Path

    def execute_operation(self, *arguments: Any, **options: Any) -> Any:
        self._limit: int = self.context_value.db.settings.max_reply_bytes
        try:
            return super().execute_operation(*arguments, **options)
        except _Overflow:
            problem = TooComplex(
                f"The reply would be over {self._limit:,} bytes. Lower `first`, or ask for fewer"
                " of the articles' bodies."
            )
            error = GraphQLError(str(problem), path=self._path.as_list(), original_error=problem)
            return ExecutionResult(None, [error])

    def build_resolve_info(self, field_def: Any, nodes: Any, parent: Any, path: Path) -> Any:
        """Called once for each field of each object. An alias can be as long as any value."""
        self._path = path
        self._spend(len(str(path.key)) + PUNCTUATION)
        return super().build_resolve_info(field_def, nodes, parent, path)

    def complete_leaf_value(self, return_type: Any, result: Any) -> Any:  # type: ignore[override]
        value = super().complete_leaf_value(return_type, result)
        self._spend(_size(value))
        return value

    def count_field(self, parent: Path, key: str, value: object) -> None:
        """For a field that the library does not see."""
        self._path = parent
        self._spend(len(key) + PUNCTUATION + _size(value))

    def _spend(self, count: int) -> None:
        self._bytes += count
        if self._bytes > self._limit:
            raise _Overflow

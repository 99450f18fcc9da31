from collections.abc import Sequence

import strawberry
from strawberry import field

from api.graphql.batch_loader import BatchLoader
from api.graphql.binding import bind
from api.graphql.context import Info
from api.graphql.types.node import Node
from api.graphql.types.views import Fold
from models.library.feeds import folders
from models.library.lists.unread_counts import UnreadCopies


@strawberry.type(description="A name that some of your feeds carry.")
class Folder(Node):
    name: str
    parent: str | None = field(description="The folder above it. Always null without `nested`.")
    spellings: list[str] = field(
        description="Its name as feeds carry it. With `nested`, `A/B` and `A / B` are one folder,"
        " and a parent that holds only folders has none."
    )
    feed_count: int
    is_nested: strawberry.Private[bool]
    row: strawberry.Private[folders.Folder]
    loader: strawberry.Private[BatchLoader[folders.Folder]]

    def key(self) -> str:
        """A nested folder has other counts than a plain one of its name."""
        return f"{int(self.is_nested)}{self.name}"

    @field
    def unread_count(self, info: Info, fold: Fold = None) -> int:
        if not fold:
            return self.row.unread_count
        db, user_id = info.context.db, info.context.user.id
        copies = self.loader.load("copies", lambda _: UnreadCopies(db, user_id))
        return self.row.unread_count - copies.among(self.row.feed_ids)

    @staticmethod
    def all_of(rows: Sequence[folders.Folder], nested: bool) -> list["Folder"]:
        loader = BatchLoader(rows)
        return [bind(Folder, row, is_nested=nested, row=row, loader=loader) for row in rows]

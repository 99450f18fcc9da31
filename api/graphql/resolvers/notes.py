"""Notes on articles."""

from collections.abc import Sequence

import strawberry
from strawberry import ID, field

from api.graphql.binding import bind
from api.graphql.context import Context, Info
from api.graphql.types.paging import Connection, paged
from api.graphql.types.reading import Article, Note
from models.base.inputs import row_id
from models.base.paging import Window
from models.features.notes import notes
from models.library.lists import articles


def _with_articles(context: Context, rows: Sequence[notes.Note]) -> list[Note]:
    found = articles.with_ids(context.db, context.user.id, list({row.article_id for row in rows}))
    by_id = {article.row.id: article for article in Article.all_of(found)}
    return [bind(Note, row, article=by_id[row.article_id]) for row in rows]


@strawberry.type
class Queries:
    @field(description="All your notes, newest first.")
    @paged
    def notes(self, info: Info, part: Window) -> Connection[Note]:
        page = notes.page(info.context.db, info.context.user.id, part)
        return Connection.of(page, _with_articles(info.context, page.rows))


@strawberry.type
class Mutations:
    @field(
        description="Give `quote`, `text` or both, each of at most 10,000 characters."
        " If the article has the same note, that is returned, so a retry is safe."
    )
    def add_note(
        self, info: Info, article_id: ID, quote: str | None = None, text: str | None = None
    ) -> Note:
        added = notes.add(info.context.db, info.context.user.id, row_id(article_id), quote, text)
        return _with_articles(info.context, [added])[0]

    @field(description="Replaces its text. Its quote stays.")
    def update_note(self, info: Info, id: ID, text: str) -> Note:
        changed = notes.rewrite(info.context.db, info.context.user.id, row_id(id), text)
        return _with_articles(info.context, [changed])[0]

    @field(description="An article whose feed is gone goes with the last thing that keeps it.")
    def remove_note(self, info: Info, id: ID) -> bool:
        notes.remove(info.context.db, info.context.user.id, row_id(id))
        return True

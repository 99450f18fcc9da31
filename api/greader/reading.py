"""The routes that list articles."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote_plus

from flask import Response, jsonify, request

from api.greader import atom, items, names, parameters
from api.greader.items import Item
from models.accounts.tokens import Caller
from models.base.errors import BadInput
from models.database import Database
from models.library.feeds import feeds
from models.library.lists import streams
from models.library.lists.selection import ArticleFilter

DEFAULT_COUNT = 20
MAX_IDS = 100_000
MAX_ITEMS = 10_000


def chosen_stream() -> str:
    return parameters.optional("s") or names.READING_LIST


def item_ids(db: Database, caller: Caller) -> Response:
    wanted = names.filter_of(db, caller.user.id, chosen_stream())
    ids, continuation = _page(db, caller, wanted, MAX_IDS)
    return jsonify(itemRefs=[{"id": str(id_)} for id_ in ids], **_more(continuation))


def item_contents(db: Database, caller: Caller) -> Response:
    batches: Iterable[list[Item]] = items.load(db, caller, names.article_ids())
    if request.user_agent.string.startswith("ReadYou"):
        # Its database refuses an article whose feed it lacks, and that would fail every sync.
        batches = ([item for item in batch if item.origin] for batch in batches)
    return _as_json(db, names.READING_LIST, None, batches)


def stream_contents(db: Database, caller: Caller, stream: str) -> Response:
    ids, continuation = _page(db, caller, _filter_in_path(db, caller, stream), MAX_ITEMS)
    return _as_json(db, stream, continuation, items.load(db, caller, ids))


def stream_as_atom(db: Database, caller: Caller, stream: str) -> Response:
    wanted = _filter_in_path(db, caller, stream)
    ids, continuation = _page(db, caller, wanted, MAX_ITEMS)
    title, site_url = wanted.folder or wanted.tag or names.state_in(stream) or stream, None
    for feed in feeds.with_ids(db, caller.user.id, wanted.feed_ids or ()):
        title, site_url = feed.title, feed.site_url
    batches = items.load(db, caller, ids)
    document = atom.document(stream, title, site_url, db.now(), continuation, batches)
    return Response(document, mimetype="application/atom+xml")


def _filter_in_path(db: Database, caller: Caller, stream: str) -> ArticleFilter:
    """Read the stream that a path names. As for FreshRSS, apps may write a space as a plus."""
    if (name := names.label_in(stream)) and not streams.label_kind(db, caller.user.id, name):
        stream = names.label(unquote_plus(name))
    return names.filter_of(db, caller.user.id, stream)


def _page(
    db: Database, caller: Caller, wanted: ArticleFilter, most: int
) -> tuple[list[int], str | None]:
    for field, has_it in (("it", True), ("xt", False)):
        for stream in parameters.filled(field):
            if (state := names.state_in(stream)) is None:
                raise BadInput(field, f"must be a state, such as {names.READ}.")
            wanted = names.narrowed(wanted, state, has_it=has_it)
    span = streams.Span(
        first=min(parameters.positive("n") or DEFAULT_COUNT, most),
        after=parameters.optional("c"),
        newest_first=parameters.optional("r") != "o",
        arrived_since=parameters.time("ot"),
        arrived_by=parameters.time("nt"),
    )
    try:
        return streams.page(db, caller.user.id, wanted, span)
    except BadInput as error:
        raise BadInput("c" if error.field == "after" else error.field, error.problem) from None


def _more(continuation: str | None) -> dict[str, str]:
    return {"continuation": continuation} if continuation else {}


def _as_json(
    db: Database, stream: str, continuation: str | None, batches: Iterable[list[Item]]
) -> Response:
    heading: dict[str, Any] = {"id": stream, "updated": int(db.now().timestamp())}
    body = items.as_json(heading | _more(continuation), batches)
    return Response(body, mimetype="application/json")

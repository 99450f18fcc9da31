"""An imported article is cleaned as a feed's item is, whoever claims to have cleaned it before."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cache, lru_cache

from pydantic import TypeAdapter, ValidationError

from fetcher.jobs.pictures import as_kept_picture
from fetcher.parsing import finish
from fetcher.parsing.fields import urls as links
from fetcher.parsing.items import Attachment, File, Item, Text
from fetcher.parsing.markup.footnotes import PREFIX
from fetcher.polling.drafts import draft_of
from models.articles.drafts import words_of
from models.articles.page_texts import PageText
from models.articles.resemblance import NO_COPIES
from models.base import mail
from models.base.inputs import shortened
from models.base.times import EPOCH
from models.database.tables.source import SourceKind
from models.feature import article_fields
from models.features.full_text.archive import FullText, NoText
from models.features.mail import contents
from models.features.mail.feature import ArchivedMail
from models.features.pictures.kept_pictures import MOST_IN_AN_ARTICLE
from models.sources.addresses import SAVED_PAGES
from models.workflows import saving
from models.workflows.archive import records, writer
from models.workflows.archive.entries import Entry

EMPTY = "The article is empty."
NO_PICTURE = "A kept picture is not an image of a safe kind."
_origin_of = lru_cache(16)(writer.origin_of)


def cleaned(stream: Iterable[records.Record]) -> Iterator[records.Record | Entry]:
    for record in _with_saved_pages_as_articles(stream):
        if not isinstance(record, records.Article):
            yield record
        elif entry := _entry(record, left := list[str]()):
            yield entry
            yield from (records.Left(reason, record.title or "") for reason in left)
        else:
            yield records.Left(EMPTY, record.feed_title or "")


def _with_saved_pages_as_articles(stream: Iterable[records.Record]) -> Iterator[records.Record]:
    is_feed_given = False
    for record in stream:
        if not isinstance(record, records.SavedPage):
            yield record
        elif not (link := saving.link_or_none(record.url)):
            yield records.Left("A saved page has no web address.", record.title or "")
        else:
            if not is_feed_given:
                yield records.Feed(url=SAVED_PAGES, kind=SourceKind.SAVED, **saving.SETTINGS)
                is_feed_given = True
            yield records.Article(
                **record.model_dump(include={"tags", "read", "starred"}),
                feed=SAVED_PAGES,
                link=link,
                title=record.title or link,
                created_at=record.saved_at,
                full_text=FullText(html=record.html) if record.html else None,
            )


def _entry(record: records.Article, left: list[str]) -> Entry | None:
    origin = _origin_of(record.feed, record.feed_title, record.feed_key)
    item = _item(record, links.absolute(origin.url or "", "") or "")
    if not (draft := draft_of(item, 0)):
        return None
    fingerprint = draft.fingerprint
    if record.feed == SAVED_PAGES and draft.fields["link"]:
        fingerprint = saving.fingerprint_of(draft.fields["link"])
    elif record.guid_hash:
        identity = int.from_bytes(bytes.fromhex(record.guid_hash)[:8], signed=True)
        fingerprint = replace(fingerprint, identity=identity)
    picture = {"page_image_url": links.first_url([record.page_image_url or ""], "")}
    if picture["page_image_url"]:
        draft = replace(draft, encoded_words=words_of(draft.whole_fields | picture).encode())
    filled = dict[str, datetime | int]()
    for name, is_set in (("read_at", record.read), ("starred_at", record.starred)):
        if is_set and (time := getattr(record, name)):
            filled[name] = max(EPOCH, time)
    if record.played_seconds is not None:
        filled["played_seconds"] = record.played_seconds
    is_no_copy = record.feed == SAVED_PAGES or mail.came_by_mail(item.guid)
    keys = NO_COPIES if is_no_copy else draft.keys
    return Entry(
        origin,
        replace(draft, fingerprint=fingerprint, fields=draft.fields | picture, keys=keys),
        record.size,
        record.created_at,
        record.read,
        record.starred,
        [*filter(None, map(shortened, record.tags))],
        {name: value for name, value in _extras(record, item, left) if value},
        filled,
        is_muted=record.read and bool(record.muted),
        is_private=record.private,
    )


def _extras(record: records.Article, item: Item, left: list[str]) -> Iterator[tuple[str, object]]:
    """Yield the features' fields, and add to `left` why some of them are left behind."""
    yield "full_text", record.full_text and _full_text(item, record.full_text)
    keeps_page = record.starred or record.feed == SAVED_PAGES
    kept = record.pictures[:MOST_IN_AN_ARTICLE] if keeps_page else []
    pictures = {bytes.fromhex(given.url_key): as_kept_picture(given.content) for given in kept}
    yield "pictures", (safe := {key: picture for key, picture in pictures.items() if picture})
    if keeps_page and len(safe) < len(record.pictures):
        left.append(NO_PICTURE)
    for name, value in (record.model_extra or {}).items():
        try:
            if value is not None and (shape := _shapes().get(name)):
                valid = shape.validate_python(value)
                yield name, _mail(valid, left) if isinstance(valid, ArchivedMail) else valid
        except ValidationError:
            left.append(f"An article's {name}: the value is not valid.")


def _mail(given: ArchivedMail, left: list[str]) -> contents.Contents:
    pictures = [*filter(None, map(as_kept_picture, given.pictures[: contents.MOST_PICTURES]))]
    if len(pictures) < len(given.pictures):
        left.append(NO_PICTURE)
    link = contents.UNSUBSCRIBE_URL.fullmatch(given.unsubscribe_url or "")
    return contents.Contents(pictures, link[0] if link else None)


@cache
def _shapes() -> dict[str, TypeAdapter[object]]:
    return {field.name: TypeAdapter(field.shape) for field in article_fields()}


def _body(html: str | None) -> tuple[Text, ...]:
    """Return a body without our footnotes' prefix, which the cleaning adds again."""
    html = (html or "").replace(f' id="{PREFIX}', ' id="').replace(f' href="#{PREFIX}', ' href="#')
    return (Text(html, "html"),)


def _item(record: records.Article, base: str) -> Item:
    files = [
        File(
            file.url,
            file.mime_type or "",
            str(file.size_bytes or ""),
            str(file.duration_seconds or ""),
        )
        for file in record.enclosures
    ]
    named = (
        Attachment(record.image_url or "", "image"),
        Attachment(record.audio_url or "", "audio"),
    )
    return Item(
        base=base,
        guid=record.guid or "",
        titles=(Text(record.title or "", "plain"),),
        bodies=_body(record.html),
        summaries=(Text(record.description, "plain"),) if record.description else (),
        links=(record.link,) if record.link else (),
        comment_links=(record.comment_link,) if record.comment_link else (),
        authors=(record.author,) if record.author else (),
        dates=(record.published_at.isoformat(),) if record.published_at else (),
        attachments=(
            *(file for file in named if file.url),
            *(Attachment(*file[:2]) for file in files),
        ),
        extras={"categories": tuple(record.categories)},
        files=tuple(files),
    )


def _full_text(item: Item, given: FullText) -> PageText | NoText:
    page = finish(replace(item, bodies=_body(given.html), summaries=()))
    if given.error or not (page and page.html):
        return NoText(shortened(given.error) or EMPTY, given.html and (page.html if page else ""))
    return PageText(page.html, page.content, links.first_url([given.image_url or ""], ""))

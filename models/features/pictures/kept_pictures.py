"""The pictures of starred articles and saved pages, kept here so that they outlive their sites."""

import html as markup
import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import Join, delete, exists, func, select

from models.base import mail, urls
from models.base.pictures import Picture
from models.database import Database, Transaction
from models.database.backend import Condition, columns_for
from models.database.tables import articles, dropped_stars, marks, page_texts, users
from models.database.tables.job import JobStatus
from models.features.full_text.tables import full_texts
from models.features.pictures.tables import kept_pictures, pictures
from models.jobs import queue
from models.jobs.queue import NewJob
from models.library.marks.delivery import Delivery
from models.library.marks.marks import KEEPS_PAGE
from models.system import change_log, global_settings

MOST_IN_AN_ARTICLE = 100
LOCK = "pictures"  # so that none is purged just as another article gets it
# In sanitised HTML, where attributes are double-quoted and hold no angle bracket.
BEFORE_SOURCE = r'<img(?: [\w-]+="[^"]*")*? src="|<video(?: [\w-]+="[^"]*")*? poster="'
SOURCE = re.compile(rf'({BEFORE_SOURCE})(http[^"]*)', re.IGNORECASE)
article, kept, mark, text = articles.c, kept_pictures.c, marks.c, full_texts.c
_IS_WANTED = exists().where(
    mark.article_id == kept.article_id, mark.user_id == kept.user_id, KEEPS_PAGE
)


def _addresses(body: str, lead: str | None, enclosures: str | None) -> tuple[list[str], list[str]]:
    """The pictures in a body, and those that go with it from outside it."""
    inside = [markup.unescape(found[2]) for found in SOURCE.finditer(body)]
    attached = [
        file["url"]
        for file in json.loads(enclosures or "[]")
        if (file["mime_type"] or "").startswith("image")
    ]
    if inside:  # a single attached picture is one of these as a rule, in another size
        return inside, [url for url in attached if url not in inside and len(attached) > 1]
    return [], attached or ([lead] if lead else [])


_LEAD = func.coalesce(article.image_url, article.page_image_url, page_texts.c.image_url)


def _with_pages_of(user_id: int) -> Join:
    """Articles, with the user's full text where they have one."""
    with_marks = articles.outerjoin(
        marks, (mark.article_id == article.id) & (mark.user_id == user_id)
    )
    with_requests = with_marks.outerjoin(
        full_texts, (text.article_id == article.id) & (text.user_id == user_id)
    )
    return with_requests.outerjoin(page_texts, page_texts.c.id == mark.page_id)


def keep_for_stars(tx: Transaction, user_id: int, ids: Collection[int]) -> None:
    """Keep the pictures of starred articles, once it is known which body has them."""
    if global_settings.keeps_starred_pages(tx):
        stars = select(article.id).select_from(_with_pages_of(user_id))
        is_settled = text.status.is_distinct_from(JobStatus.PENDING)
        # Any request for what a message names could confirm it, or tell its sender of the star.
        stars = stars.where(~article.guid.startswith(mail.GUID_START))
        for id_ in tx.column(stars.where(tx.among(article.id, ids), KEEPS_PAGE, is_settled)):
            _keep(tx, user_id, id_)


def keep_for_pages(tx: Transaction, delivery: Delivery) -> None:
    for offer in delivery.given:
        keep_for_stars(tx, offer.user_id, [offer.article_id])


def _keep(tx: Transaction, user_id: int, article_id: int) -> None:
    """Queue the pictures that the user's best body for the article has, and that are not kept."""
    body = func.coalesce(page_texts.c.html, text.star_html, article.html)
    query = select(body, _LEAD, article.enclosures).select_from(_with_pages_of(user_id))
    [row] = tx.rows(query.where(article.id == article_id))
    wanted = [*dict.fromkeys(url for part in _addresses(*row) for url in part)][:MOST_IN_AN_ARTICLE]
    theirs = select(kept.url_key).where(kept.article_id == article_id, kept.user_id == user_id)
    present = set(tx.column(theirs))
    jobs = [
        NewJob("picture", article_id, user_id, urls.host_of(url), {"url": address})
        for address in wanted
        if urls.key_of(address) not in present and (url := urls.if_valid(address))
    ]
    queue.add(tx, jobs)


def room(tx: Transaction, user_id: int, article_id: int) -> int:
    """How many more bytes the user's star on this article may keep."""
    if not tx.count(marks, mark.article_id == article_id, mark.user_id == user_id, KEEPS_PAGE):
        return 0
    sizes = select(func.sum(kept.size), func.sum(kept.size).filter(kept.article_id == article_id))
    [(in_all, in_article)] = tx.rows(sizes.where(kept.user_id == user_id, _IS_WANTED))
    settings = tx.settings
    return int(
        min(
            settings.kept_bytes_per_user - (in_all or 0),
            settings.kept_bytes_per_article - (in_article or 0),
        )
    )


def store(tx: Transaction, user_id: int, article_id: int, url: str, picture: Picture) -> None:
    """Keep a picture, if the user's limits leave room for it."""
    tx.lock_name(LOCK)
    tx.lock_rows(users, [user_id])
    if len(picture.content) <= room(tx, user_id, article_id):
        add(tx, user_id, article_id, urls.key_of(url), picture)
        make_room(tx, user_id)


def make_room(tx: Transaction, user_id: int) -> None:
    """Free what the user's former stars kept, if setting them again would pass the limit."""
    tx.assert_name_locked(LOCK)
    used = tx.value(select(func.sum(kept.size)).where(kept.user_id == user_id)) or 0
    if used > tx.settings.kept_bytes_per_user:
        unstarred = delete(kept_pictures).where(kept.user_id == user_id, ~_IS_WANTED)
        _delete_unkept(tx, tx.among(pictures.c.name, tx.column(unstarred.returning(kept.name))))


def _delete_unkept(tx: Transaction, *conditions: Condition) -> None:
    tx.run(delete(pictures).where(*conditions, ~exists().where(kept.name == pictures.c.name)))


def add(tx: Transaction, user_id: int, article_id: int, url_key: bytes, picture: Picture) -> None:
    tx.assert_name_locked(LOCK)
    name, size = picture.name(), len(picture.content)
    tx.run(
        tx.upsert(pictures)
        .values(name=name, **vars(picture), **picture.dimensions())
        .on_conflict_do_nothing()
    )
    row = {"article_id": article_id, "user_id": user_id, "url_key": url_key}
    tx.run(tx.upsert(kept_pictures).values(**row, name=name, size=size).on_conflict_do_nothing())
    change_log.note_articles(tx, [(user_id, article_id)])


def dimensions_of(tx: Transaction, names: Collection[str]) -> dict[str, tuple[int, int]]:
    listed = select(*pictures.c["name", "width", "height"]).where(tx.among(pictures.c.name, names))
    return {name: (width, height) for name, width, height in tx.rows(listed)} if names else {}


def in_bodies(db: Database, user_id: int, bodies: Mapping[int, str]) -> dict[int, str]:
    """The bodies, by article ID, with this server's paths for the pictures that the user keeps."""
    paths: defaultdict[int, dict[bytes, str]] = defaultdict(dict)
    with db.read() as tx:
        theirs = select(kept.article_id, kept.url_key, kept.name).where(_IS_WANTED)
        for row in tx.rows(theirs.where(tx.of_user(kept_pictures, user_id, bodies))):
            path = f"{db.settings.base_path}/pictures/{row.article_id}/{row.name}"
            paths[row.article_id][row.url_key] = path
        media = select(article.id, _LEAD, article.enclosures).select_from(_with_pages_of(user_id))
        extras = tx.rows(media.where(tx.among(article.id, paths)))
    return {**bodies, **{id_: _with_paths(bodies[id_], paths[id_], *more) for id_, *more in extras}}


def _with_paths(
    body: str, paths: Mapping[bytes, str], lead: str | None, enclosures: str | None
) -> str:
    inside, outside = _addresses(body, lead, enclosures)
    sources = (paths.get(urls.key_of(url)) or markup.escape(url) for url in outside)
    more = "".join(f'<p><img src="{source}" alt=""></p>' for source in sources)
    body = SOURCE.sub(
        lambda it: it[1] + paths.get(urls.key_of(markup.unescape(it[2])), it[2]), body
    )
    return body + more if inside else more + body


def for_reader(db: Database, user_id: int, article_id: int, name: str) -> Picture | None:
    """A picture that the user's own star keeps."""
    is_kept = exists().where(
        kept.article_id == article_id, kept.user_id == user_id, kept.name == name, _IS_WANTED
    )
    query = select(*columns_for(Picture, pictures)).where(pictures.c.name == name, is_kept)
    return db.first_as(Picture, query)


def purge_unstarred(tx: Transaction) -> None:
    tx.lock_name(LOCK)
    dropped = dropped_stars.c
    may_return = exists().where(
        dropped.article_id == kept.article_id, dropped.user_id == kept.user_id
    )
    tx.run(delete(kept_pictures).where(~_IS_WANTED, ~may_return))
    _delete_unkept(tx)

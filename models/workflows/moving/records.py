"""What an account consists of. An archive has one record a line; docs/moving.md describes them."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from models.articles.marks import LONGEST_RECORDING
from models.feeds.lists import Listed, Rejected

FORMAT = 1
Hash = Annotated[str, Field(pattern=r"^([0-9a-f]{2}){8,32}$")]
Int64 = Annotated[int, Field(ge=-(2**63), lt=2**63)]


class _Model(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)


class Header(_Model):
    type: Literal["feedloom-archive"]
    format: int
    version: str = ""


class Preferences(_Model):
    type: Literal["preferences"] = "preferences"
    fold_copies: bool = False


class View(_Model):
    type: Literal["view"] = "view"
    key: int | None = None  # by which the webhooks of the same stream name it
    name: str
    query: str
    mark_read: bool = False
    star: bool = False
    add_tags: list[str] = []
    is_public: bool = False


@dataclass(frozen=True, kw_only=True)
class Feed(Listed):
    type: Literal["feed"] = "feed"


class Enclosure(_Model):
    url: str
    mime_type: str | None = None
    size_bytes: int | None = None
    duration_seconds: int | None = None


class Picture(_Model):
    url_key: Hash
    content: bytes


class FullText(_Model):
    html: str | None = None  # with an error, a star's copy of the feed's body
    error: str | None = None


class Article(_Model):
    type: Literal["article"] = "article"
    feed: str | None = None  # its URL
    feed_title: str | None = None
    feed_key: Hash | None = None  # stands for the URL of a feed that was removed
    guid: str | None = None
    guid_hash: Hash | None = None  # SHA-256, or its start
    title: str | None = None
    link: str | None = None
    author: str | None = None
    published_at: AwareDatetime | None = None
    created_at: AwareDatetime | None = None
    description: str | None = None
    html: str | None = None
    image_url: str | None = None
    page_image_url: str | None = None
    audio_url: str | None = None
    comment_link: str | None = None
    categories: list[str] = []
    enclosures: list[Enclosure] = []
    read: bool = False
    starred: bool = False
    tags: list[str] = []
    played_seconds: int | None = Field(None, ge=0, le=LONGEST_RECORDING)
    full_text: FullText | None = None
    pictures: list[Picture] = []


class Pruned(_Model):
    """The fingerprint of an article that the user has had, and that its feed still lists."""

    type: Literal["pruned"] = "pruned"
    feed: str
    identity: Int64
    likeness: Int64 | None = None
    traits: list[Int64] = Field(min_length=8, max_length=8)


class Webhook(_Model):
    type: Literal["webhook"] = "webhook"
    url: str
    secret: str
    feeds: list[str] | None = None
    view: int | None = None
    enabled: bool = True


class Digest(_Model):
    type: Literal["digest"] = "digest"
    created_at: AwareDatetime
    content: str = Field(max_length=1_000_000)
    article_count: int = Field(0, ge=0, lt=2**31)
    is_cut_off: bool = False


class End(_Model):
    type: Literal["end"]


@dataclass(frozen=True)
class Left:
    """Something that a reader of a file or a server could not bring along."""

    reason: str
    name: str = ""
    rule: str = ""  # the text of a rule, which the report gives whole


@dataclass(frozen=True)
class FeedRule:
    """A view that is for one feed, which its query does not name yet. It precedes that feed."""

    url: str
    view: View


Archived = Header | Preferences | View | Feed | Article | Pruned | Webhook | Digest | End
Record = Archived | FeedRule | Left | Rejected

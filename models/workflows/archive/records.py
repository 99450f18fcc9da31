"""What an account consists of. An archive has one record a line; docs/moving.md describes them."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from models.base.times import EPOCH
from models.library.marks.marks import LONGEST_RECORDING
from models.search.parsing import MAX_TERMS
from models.workflows.following.lists import Listed, Rejected

FORMAT = 1
UNFETCHED = "The page had not been fetched when the account was exported."
Hash = Annotated[str, Field(pattern=r"^([0-9a-f]{2}){8,32}$")]
Hashes = Annotated[list[Hash], Field(fail_fast=True)]
Int64 = Annotated[int, Field(ge=-(2**63), lt=2**63)]
LONGEST_FIELD = 20_000  # characters; more than is stored of anything but a body
MOST_IN_A_LIST = 200  # more than an article has of anything
Element = TypeVar("Element")
Short = Annotated[str, AfterValidator(lambda text: text[:LONGEST_FIELD])]
Few = Annotated[
    list[Element], Field(fail_fast=True), AfterValidator(lambda given: given[:MOST_IN_A_LIST])
]


class _Model(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)


class Header(_Model):
    type: Literal["feedloom-archive"]
    format: int
    version: Short = ""


class Preferences(_Model):
    type: Literal["preferences"] = "preferences"
    fold_copies: bool = False


class View(_Model):
    type: Literal["view"] = "view"
    key: int | None = None  # by which the webhooks of the same stream name it
    name: Short
    query: Short
    mark_read: bool = False
    star: bool = False
    add_tags: Few[Short] = []
    is_public: bool = False
    # The feeds that each of the query's names stands for, by the hashes of their URLs.
    feeds: Annotated[dict[Short, Hashes], Field(fail_fast=True, max_length=MAX_TERMS)] | None = None


@dataclass(frozen=True, kw_only=True)
class Feed(Listed):
    type: Literal["feed"] = "feed"


class Enclosure(_Model):
    url: Short
    mime_type: Short | None = None
    size_bytes: int | None = None
    duration_seconds: int | None = None


class Picture(_Model):
    url_key: Hash
    content: bytes


class FullText(_Model):
    html: str | None = None  # with an error, a star's copy of the feed's body
    error: Short | None = None
    image_url: Short | None = None


class Article(_Model):
    type: Literal["article"] = "article"
    feed: Short | None = None  # its URL
    feed_title: Short | None = None
    feed_key: Hash | None = None  # stands for the URL of a feed that was removed
    guid: Short | None = None
    guid_hash: Hash | None = None  # SHA-256, or its start
    title: Short | None = None
    link: Short | None = None
    author: Short | None = None
    published_at: AwareDatetime | None = None
    created_at: AwareDatetime | None = None
    description: Short | None = None
    html: str | None = None
    image_url: Short | None = None
    page_image_url: Short | None = None
    audio_url: Short | None = None
    comment_link: Short | None = None
    categories: Few[Short] = []
    enclosures: Few[Enclosure] = []
    read: bool = False
    muted: bool | None = None  # a rule made it read
    private: bool | None = None  # its feed was, if that was removed
    starred: bool = False
    tags: Few[Short] = []
    played_seconds: int | None = Field(None, ge=0, le=LONGEST_RECORDING)
    full_text: FullText | None = None
    pictures: Few[Picture] = []


class Pruned(_Model):
    """The fingerprint of an article that the user has had, and that its feed still lists."""

    type: Literal["pruned"] = "pruned"
    feed: Short
    identity: Int64
    likeness: Int64 | None = None
    traits: list[Int64] = Field(min_length=8, max_length=8)


class Seen(_Model):
    """Follows all of a feed's articles: any other that it lists from before this time is read."""

    type: Literal["seen"] = "seen"
    feed: Short
    before: AwareDatetime = Field(gt=EPOCH)


class Webhook(_Model):
    type: Literal["webhook"] = "webhook"
    url: Short
    secret: Short
    feeds: list[Short] | None = None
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


Archived = Header | Preferences | View | Feed | Article | Pruned | Seen | Webhook | Digest | End
Record = Archived | FeedRule | Left | Rejected

"""What an account consists of. An archive has one record a line; docs/moving.md describes them."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from pydantic import AwareDatetime, ConfigDict, Field

from models.base.records import AccountRecord, Few, Hash, Part, Short
from models.base.times import EPOCH
from models.feature import features
from models.features.full_text.archive import FullText
from models.features.pictures.archive import KeptPicture
from models.library.marks.marks import LONGEST_RECORDING
from models.workflows.following.lists import Listed, Rejected

FORMAT = 1
Int64 = Annotated[int, Field(ge=-(2**63), lt=2**63)]

# The users' data in the core's tables that no archive has, as `Feature.left_out` lists it.
LEFT_OUT = {
    **dict.fromkeys(
        [
            *("tokens", "identities", "users.email", "users.is_email_trusted"),
            *("users.password_hash", "users.is_admin", "users.plan"),
        ],
        "The account on the next server has its own.",
    ),
    **dict.fromkeys(
        [
            *(
                "users.created_at",
                "users.is_deleted",
                "events",
                "changes",
                "change_heads",
                "uploads",
            ),
            *("feeds.created_at", "feeds.address_key", "feeds.turned_off", "dropped_stars"),
            "persisted_queries",
            *("marks.arrived_at", "marks.shown_at", "marks.is_history", "marks.is_news"),
        ],
        "It tells what has happened on this server.",
    ),
    **dict.fromkeys(
        [
            "feeds.title_key",
            "feeds.former_title",
            "feeds.former_title_key",
            "articles.traits",
            "articles.ordinal",
            "articles.content",
        ],
        "The next server works it out.",
    ),
}


class Header(Part):
    type: Literal["feedloom-archive"]
    format: int
    version: Short = ""


@dataclass(frozen=True, kw_only=True)
class Feed(Listed):
    type: Literal["feed"] = "feed"


class Enclosure(Part):
    url: Short
    mime_type: Short | None = None
    size_bytes: int | None = None
    duration_seconds: int | None = None


class Article(Part):
    """It also has each feature's `ArticleField`. The two that hold HTML or images are named."""

    model_config = ConfigDict(extra="allow")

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
    read_at: AwareDatetime | None = None
    starred_at: AwareDatetime | None = None
    muted: bool | None = None  # a rule made it read
    private: bool | None = None  # its feed was, if that was removed
    starred: bool = False
    tags: Few[Short] = []
    played_seconds: int | None = Field(None, ge=0, le=LONGEST_RECORDING)
    full_text: FullText | None = None
    pictures: Few[KeptPicture] = []

    @property
    def size(self) -> int:
        """Roughly how many bytes it takes."""
        texts = (self.html, self.full_text and self.full_text.html, str(self.model_extra or ""))
        return sum(len(part or "") for part in (*texts, *(p.content for p in self.pictures)))


class SavedPage(Part):
    """A page that the user put aside to read, with no feed behind it."""

    type: Literal["saved_page"] = "saved_page"
    url: Short
    title: Short | None = None
    saved_at: AwareDatetime | None = None
    tags: Few[Short] = []
    read: bool = False
    starred: bool = False
    html: str | None = None  # as the file has it, not yet sanitised


class Pruned(Part):
    """The fingerprint of an article that the user has had, and that its feed still lists."""

    type: Literal["pruned"] = "pruned"
    feed: Short
    identity: Int64
    likeness: Int64 | None = None
    traits: list[Int64] = Field(min_length=8, max_length=8)


class Seen(Part):
    """Follows all of a feed's articles: any other that it lists from before this time is read."""

    type: Literal["seen"] = "seen"
    feed: Short
    before: AwareDatetime = Field(gt=EPOCH)


class End(Part):
    type: Literal["end"]


@dataclass(frozen=True)
class Left:
    """Something that a reader of a file or a server could not bring along."""

    reason: str
    name: str = ""
    rule: str = ""  # the text of a rule, which the report gives whole


class FoldersAmongTags:
    """Tells that the articles after it have their feeds' folders among their tags, unmarked."""


Core = Header | Feed | Article | SavedPage | Pruned | Seen | End
Record = Core | AccountRecord | FoldersAmongTags | Left | Rejected


def line_types() -> list[type]:
    """The types that a line of an archive may have, those of the features included."""
    own = (feature.account_records for feature in features())
    return [*get_args(Core), *(records.model for records in own if records)]

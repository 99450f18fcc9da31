from datetime import datetime

from sqlalchemy import Index
from sqlmodel import Field

from models.database.tables.columns import Declared, UsersArticle, belongs_to, int64, table_of


class MailAddress(Declared, table=True):
    """It outlives its feed, so that no other account can take it while its own exists."""

    __tablename__ = "mail_addresses"

    tag: str = Field(primary_key=True)  # the part after the "+", which is a hash of `key`
    key: str  # proves ownership in an archive; no sender ever learns it
    user_id: int = belongs_to("users", index=True)
    source_key: bytes = Field(unique=True)


class Mailbox(Declared, table=True):
    """How far the operator's mailbox has been sorted. There is one row at most."""

    __tablename__ = "mailboxes"

    id: int = int64(primary_key=True, autoincrement=False)
    numbering: str  # names the folder and its UIDVALIDITY, within which alone a UID holds
    last_uid: int = int64()
    error: str | None


class WaitingMessage(Declared, table=True):
    """A message in the mailbox that has yet to be stored for a tag, which may be nobody's."""

    __table_args__ = (Index(None, "tag"),)

    numbering: str = Field(primary_key=True)
    uid: int = int64(primary_key=True, autoincrement=False)
    tag: str = Field(primary_key=True)
    size: int = int64()
    tries: int
    created_at: datetime


class MailReceipt(Declared, table=True):
    """An address has had a message. The row outlives the article, so that none comes twice."""

    __table_args__ = (Index(None, "user_id", "created_at"),)

    tag: str = Field(primary_key=True)
    identity: int = int64(primary_key=True, autoincrement=False)
    user_id: int = belongs_to("users")
    is_whole: bool  # the article has all of it, so the message may leave the mailbox
    created_at: datetime


class UnsubscribeLink(UsersArticle, table=True):
    __table_args__ = (Index(None, "user_id"),)

    url: str


class MailPicture(UsersArticle, table=True):
    """A picture that came inside a message."""

    __table_args__ = (Index(None, "user_id", "size"),)

    name: str = Field(primary_key=True)  # a hash of the content
    size: int
    media_type: str
    content: bytes


mail_addresses = table_of(MailAddress)
mailboxes = table_of(Mailbox)
waiting_messages = table_of(WaitingMessage)
mail_receipts = table_of(MailReceipt)
unsubscribe_links = table_of(UnsubscribeLink)
mail_pictures = table_of(MailPicture)

"""What tables have in common: their base classes, and kinds of column."""

import re
from enum import StrEnum
from typing import Any, ClassVar

from pydantic.alias_generators import to_snake
from sqlalchemy import BigInteger, Column, Enum, Integer, Table, Text, false
from sqlalchemy.orm import declared_attr
from sqlmodel import Field, SQLModel

# Without this, SQLite hands out the ID of the newest row again once that row is deleted.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}
# SQLite counts only in a key declared INTEGER, which there has 64 bits.
ID = BigInteger().with_variant(Integer(), "sqlite")

SQLModel.model_config["defer_build"] = True  # the classes only declare tables, and validate nothing
SQLModel.metadata.naming_convention = {
    "pk": "pk_%(table_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
}


class Declared(SQLModel):
    """The base of a table, which is named for its class: `SyncLog` declares `sync_logs`."""

    @declared_attr.directive
    def __tablename__(cls) -> str:
        return re.sub("(?<!e)ys$", "ies", to_snake(cls.__name__).removesuffix("s") + "s")


class Numbered(Declared):
    """The base of a table whose rows have IDs, none of which is given out twice."""

    __indexes__: ClassVar[tuple[object, ...]] = ()  # and constraints

    id: int = Field(primary_key=True, sa_type=ID)

    @declared_attr.directive
    def __table_args__(cls) -> tuple[object, ...]:
        return (*cls.__indexes__, NEVER_REUSE_IDS)


def table_of(model: type[SQLModel]) -> Table:
    return SQLModel.metadata.tables[str(model.__tablename__)]


def own_id() -> Any:
    return Field(sa_column=Column(ID, primary_key=True))


def belongs_to(table: str, *, nullable: bool = False, **options: Any) -> Any:
    """The row goes when its owner does."""
    key: dict[str, Any] = {"foreign_key": f"{table}.id", "ondelete": "CASCADE"}
    return Field(sa_type=ID, nullable=nullable, sa_column_kwargs=options, **key)


def int64(*, nullable: bool = False, **options: Any) -> Any:
    return Field(sa_type=BigInteger, nullable=nullable, sa_column_kwargs=options)


def added_flag() -> Any:
    """SQLite can add a column to a table that has rows only with a default."""
    return Field(sa_column_kwargs={"server_default": false()})


def one_of(choices: type[StrEnum], *, nullable: bool = False, default: str | None = None) -> Any:
    """Stored as text, so that a new choice needs no migration."""
    kind = Enum(choices, native_enum=False, length=32)
    return Field(sa_column=Column(kind, nullable=nullable, server_default=default))


def sort_key(*, nullable: bool = False) -> Any:
    """Text that both databases order alike, whatever the server's locale."""
    kind = Text().with_variant(Text(collation="C"), "postgresql")
    return Field(sa_column=Column(kind, nullable=nullable))


class UsersArticle(Declared):
    """The base of a table whose primary key starts with an article and a user."""

    article_id: int = belongs_to("articles", primary_key=True)
    user_id: int = belongs_to("users", primary_key=True)

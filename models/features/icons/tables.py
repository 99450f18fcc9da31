from datetime import datetime

from sqlmodel import Field

from models.database.tables.columns import Declared, table_of


class Icon(Declared, table=True):
    name: str = Field(primary_key=True)  # random, or its URL would tell what the server follows
    content_hash: bytes = Field(unique=True)
    media_type: str
    content: bytes
    found_at: datetime


icons = table_of(Icon)

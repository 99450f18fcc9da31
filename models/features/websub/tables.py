from datetime import datetime

from sqlmodel import Field

from models.database.tables.columns import Declared, belongs_to, table_of


class HubSubscription(Declared, table=True):
    """A source's subscription at the WebSub hub that it names."""

    source_id: int = belongs_to("sources", primary_key=True, autoincrement=False)
    name: str = Field(unique=True)  # random; the end of the callback's URL
    secret: str
    hub: str
    topic: str
    requests: int  # since the hub last verified one
    renew_at: datetime = Field(index=True)
    pushed_at: datetime | None  # when a push last made the source due
    held_until: datetime | None = Field(index=True)  # a later push waits for this time


hub_subscriptions = table_of(HubSubscription)

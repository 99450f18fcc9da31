"""The building blocks of an archive's records, for the core and the features alike."""

from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

LONGEST_FIELD = 20_000  # characters; more than is stored of anything but a body
MOST_IN_A_LIST = 200  # more than an article has of anything
Element = TypeVar("Element")
Hash = Annotated[str, Field(pattern=r"^([0-9a-f]{2}){8,32}$")]
Short = Annotated[str, AfterValidator(lambda text: text[:LONGEST_FIELD])]
Few = Annotated[
    list[Element], Field(fail_fast=True), AfterValidator(lambda given: given[:MOST_IN_A_LIST])
]


class Part(BaseModel):
    """A JSON object in an archive."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)


class AccountRecord(Part):
    """A line of a feature's own. Its `type` is a `Literal` that no other line has."""

    type: str

    @property
    def if_left(self) -> tuple[str, str]:
        """What an import's report says of it if it is left behind: a name, and a rule's text."""
        return "", ""

"""The reader of each kind of source that is fetched. All that follows reading is shared.

A reader takes a reply's body, URL and content type, gives a document of raw items, and raises only
`ParseError`. It is a pure function at the top of its module, since a child process may call it.
"""

from fetcher import parsing
from models.database.tables.source import SourceKind

READERS: dict[SourceKind, parsing.Reader] = {
    SourceKind.FEED: parsing.read_document,
}

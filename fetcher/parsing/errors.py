"""Why a document was refused. The messages are shown to people, so none holds a URL."""


class ParseError(Exception):
    """The document cannot be read as a feed."""


class NotAFeed(ParseError):
    """The document is something else, or only a part of one."""

    def __init__(self, message: str, is_web_page: bool = False) -> None:
        super().__init__(message)
        self.is_web_page = is_web_page


class CutOff(NotAFeed):
    def __init__(self, message: str = "The feed is cut off before its end. Try again later."):
        super().__init__(message)


class OverLimit(ParseError):
    """Reading the document would take too much time or memory."""


class NoArticle(Exception):
    """A web page has no full text to offer."""


class NoList(ParseError):
    """A page or a JSON reply has no list, or none where its selectors point."""

"""Logs and Sentry, for both processes. Neither is shown a secret."""

import json
import logging
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from models.base.database_errors import OUTAGES, cause_of
from models.base.errors import SetupError
from models.base.settings import Settings
from models.base.version import VERSION

if TYPE_CHECKING:
    from sentry_sdk.types import Event, Hint

SPANS_A_MINUTE = 10  # of each name, so that a Sentry quota outlasts any number of feeds
URL = re.compile(r"\b([a-z][a-z0-9+.-]{1,20}://)(?:[^\s/]*@)?([^\s/?#\"']*)[^\s\"]*", re.IGNORECASE)
TOKEN = re.compile(r"fl_[0-9a-f]{64}")
ROW_DETAIL = re.compile(r"^(DETAIL|CONTEXT): .*$", re.MULTILINE)  # PostgreSQL quotes whole rows
BARE_VALUE = re.compile(r"[\w.:/@+-]+", re.ASCII)

log = logging.getLogger("feedloom")
_sentry_is_on = False


def scrub(text: str) -> str:
    return ROW_DETAIL.sub(r"\1: …", TOKEN.sub("fl_…", URL.sub(r"\1\2", text)))


def fields(event: str, **values: object) -> str:
    """One logfmt line. Text is quoted, so it can forge neither a field nor a line."""
    texts = {name: str(value) for name, value in values.items() if value is not None}
    pairs = (f"{k}={v if BARE_VALUE.fullmatch(v) else json.dumps(v)}" for k, v in texts.items())
    return " ".join([f"event={event}", *pairs])


def tell(level: int, event: str, **values: object) -> None:
    """Log an event with its fields."""
    if log.isEnabledFor(level):
        log.log(level, fields(event, **values))


info, warn = partial(tell, logging.INFO), partial(tell, logging.WARNING)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        return scrub(f"time={at} level={record.levelname.lower()} {super().format(record)}")


def set_up(settings: Settings, level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    log.setLevel(level)
    logging.getLogger("bs4").setLevel(logging.ERROR)  # it warns of each stray byte
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # its warnings quote paths
    if settings.sentry_dsn:
        _start_sentry(settings.sentry_dsn)


def _start_sentry(dsn: str) -> None:
    import sentry_sdk
    from sentry_sdk.integrations.atexit import AtexitIntegration
    from sentry_sdk.integrations.excepthook import ExcepthookIntegration
    from sentry_sdk.utils import BadDsn

    global _sentry_is_on
    try:
        sentry_sdk.init(
            dsn,
            release=f"feedloom@{VERSION}",
            # The stock integrations record requests, URLs and SQL, and add trace headers.
            default_integrations=False,
            auto_enabling_integrations=False,
            integrations=[AtexitIntegration(lambda *_: None), ExcepthookIntegration()],
            trace_propagation_targets=[],
            data_collection={"stack_frame_variables": False, "user_info": False},
            before_send=_scrub_event,
            traces_sampler=_FirstOfEachMinute(),
        )
    except BadDsn:
        raise SetupError("SENTRY_DSN: is not a Sentry DSN") from None
    _sentry_is_on = True


def _scrub_event(event: "Event", _: "Hint") -> "Event":
    for exception in event.get("exception", {}).get("values", []):
        exception["value"] = scrub(exception.get("value") or "")
    return event


class _FirstOfEachMinute:
    def __init__(self) -> None:
        self.minute, self.seen = 0, Counter[str]()

    def __call__(self, context: dict[str, Any]) -> bool:
        if (minute := int(time.monotonic() / 60)) != self.minute:
            self.minute, self.seen = minute, Counter()
        name = context["transaction_context"]["name"]
        self.seen[name] += 1
        return self.seen[name] <= SPANS_A_MINUTE


def report(error: BaseException, doing: str, **tags: int | str) -> None:
    """For our own bugs, never for a publisher's or a client's fault."""
    log.error(fields("bug", doing=doing, **tags), exc_info=error)
    if _sentry_is_on:
        import sentry_sdk

        sentry_sdk.capture_exception(error, tags={"doing": doing, **tags})


def report_outage(error: Exception) -> None:
    warn("database_error", cause=cause_of(error))


@contextmanager
def surviving(doing: str) -> Iterator[None]:
    """Around one round of a thread that has to outlive outages and bugs."""
    try:
        yield
    except OUTAGES as error:
        report_outage(error)
    except Exception as error:
        report(error, doing)


@contextmanager
def span(name: str, **attributes: int | str) -> Iterator[None]:
    if not _sentry_is_on:
        yield
        return
    from sentry_sdk import traces

    traces.new_trace()
    with traces.start_span(name, {"sentry.op": name, **attributes}):
        yield

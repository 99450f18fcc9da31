"""Sending one message through Apprise. `send` is for a child, which it confines for good."""

import gc
import logging
import signal
import smtplib
import ssl
import sys
from functools import cache
from typing import Any

import requests
from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, URLBase
from apprise.manager_plugins import NotificationManager
from apprise.plugins.email import base as email

from fetcher.messages import chat, confinement, letter
from fetcher.messages.content import Message, Rules, Trouble

# These show text as it is, unless their address asks for a format.
SHOW_TEXT = ("Bark", "Form", "Gotify", "JSON", "Ntfy", "Pushover", "XML")
SERVICES: Any = NotificationManager()  # type: ignore[no-untyped-call]
ASSET = AppriseAsset(
    app_id="Feedloom",
    app_desc="Feedloom",
    image_url_mask="",  # or each message has Apprise's logo
    image_url_logo="",
    image_path_mask=False,
    async_mode=False,
    service_timeout=0,  # with one, Apprise leaves a thread behind; our alarm ends the process
    interpret_emojis=False,
    pgp_autogen=False,
    pem_autogen=False,
)


def send(url: str, message: Message, rules: Rules) -> Trouble | None:
    """Return why the message was not sent, if it was not."""
    _prepare()
    sending = confinement.current = confinement.Sending(rules)
    # Apprise would wait only 4 s, and a slower receiver would get the message at every retry.
    # Ending just before the alarm spares this process.
    URLBase.socket_connect_timeout = URLBase.socket_read_timeout = rules.timeout * 0.98
    signal.setitimer(signal.ITIMER_REAL, rules.timeout)
    last_resort = notify(url, message)
    gc.collect()  # some services sign out only now
    return last_resort and [*sending.refusals, *reversed(sending.troubles), last_resort][0]


def notify(url: str, message: Message) -> Trouble | None:
    """Word a message to suit the service at an address, and hand it over."""
    if (service := Apprise.instantiate(url, ASSET)) is None:
        scheme = url.partition(":")[0]
        page = scheme in SERVICES and SERVICES[scheme].setup_url
        problem = "was not tried, since a part of the address is missing or wrong."
        return Trouble("SERVICE", f"{problem} Its form is at {page}" if page else problem)
    name, apprise = type(service).__name__.removeprefix("Notify"), Apprise(asset=ASSET)
    apprise.add(service)
    if name != "Telegram" and service.resolve_format() is NotifyFormat.HTML:
        # Apprise would make an e-mail's plain part from the HTML, and lose the links.
        email.convert_between = lambda *_: letter.plain(message)  # type: ignore[attr-defined]
        result = apprise.notify(letter.html(message), message.title, body_format="html")
    else:
        result = apprise.notify(**_for_chat(service, name, message))
    return None if result else Trouble("SERVICE", "did not take the message. Check the address.")


def _for_chat(service: NotifyBase, name: str, message: Message) -> dict[str, Any]:
    is_markdown = service.resolve_format(NotifyFormat.TEXT) is NotifyFormat.MARKDOWN
    tame = chat.without_mentions if name in SHOW_TEXT and not is_markdown else chat.inert
    title = tame(message.title)
    # Room is left for the title, which many services put first, and for what Apprise escapes.
    body = chat.body(message, tame, int(service.body_maxlen * 0.9) - len(title))
    if is_markdown:  # sent as text, its links would be escaped
        return {"title": title, "body": body.replace("\n", "  \n"), "body_format": "markdown"}
    return {"title": title, "body": body, "body_format": "text"}


class _Causes(logging.Handler):
    """Notes the exception behind each of Apprise's warnings, whose own words may hold secrets."""

    def emit(self, record: logging.LogRecord) -> None:
        if trouble := _explained(sys.exception()):
            confinement.current.troubles.append(trouble)


_sendmail = smtplib.SMTP.sendmail


def _sendmail_noting_refusals(*arguments: Any, **options: Any) -> Any:
    """Note why a mail server refuses a message, since Apprise gives no warning of that."""
    try:
        return _sendmail(*arguments, **options)
    except OSError as error:
        if trouble := _explained(error):
            confinement.current.troubles.append(trouble)
        raise


def _explained(error: BaseException | None) -> Trouble | None:
    match error:
        case smtplib.SMTPAuthenticationError():
            return Trouble("SERVICE", f"refused the name or password (SMTP {error.smtp_code}).")
        case smtplib.SMTPRecipientsRefused():
            return Trouble("SERVICE", "refused the recipient.")
        case smtplib.SMTPSenderRefused():
            return Trouble("SERVICE", f"refused the sender (SMTP {error.smtp_code}).")
        case smtplib.SMTPResponseException():
            return Trouble("SERVICE", f"answered SMTP {error.smtp_code}.")
        case smtplib.SMTPNotSupportedError():
            return Trouble(
                "SERVICE", "does not offer the STARTTLS or the login that was asked for."
            )
        case ssl.SSLError() | requests.exceptions.SSLError():
            return Trouble("SERVICE", "has no valid certificate, or no TLS on this port.")
        case TimeoutError() | requests.Timeout():
            return Trouble("TIMEOUT")
        case OSError():
            return Trouble("NETWORK")
    return None


@cache
def _prepare() -> None:
    SERVICES.load_modules()
    logging.getLogger("apprise").addHandler(_Causes(logging.WARNING))
    smtplib.SMTP.sendmail = _sendmail_noting_refusals  # type: ignore[method-assign]
    confinement.install()
    gc.freeze()

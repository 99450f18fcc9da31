"""Moving an account in and out."""

import shutil
import sys
import textwrap
import time
from collections.abc import Callable
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING

import click

from cli.group import main, open_database

if TYPE_CHECKING:
    from models.workflows.archive.report import Report

whose = click.option("--user", "email", required=True, metavar="EMAIL", help="Whose account.")
SECONDS_BETWEEN_LINES = 2


@main.command("import")
@click.argument("file", type=click.File("rb"), required=False)
@whose
@click.option("--from", "url", metavar="URL", help="Copy an account from this server instead.")
@click.option("--login", metavar="NAME", help="The account's name there.")
@click.option("--password-stdin", is_flag=True, help="Read its password from standard input.")
@click.option("--keep-history", is_flag=True, help="Never prune the feeds that bring articles.")
def import_(
    file: IO[bytes] | None,
    email: str,
    url: str | None,
    login: str | None,
    password_stdin: bool,
    keep_history: bool,
) -> None:
    """Bring in feeds, articles and marks.

    FILE is recognised by its content, and may be in gzip or a ZIP:

    \b
      OPML, or an archive of Feedloom's
      FreshRSS's or Inoreader's ZIP
      Google Reader's or Feedbin's starred.json, or Feedly's JSON
      Tiny Tiny RSS's XML or ZIP
      Pocket's or Instapaper's HTML or CSV, or wallabag's JSON
      A browser's bookmarks, as HTML
      YouTube's subscriptions.csv, or Takeout's ZIP

    The server of --from is Miniflux, or any with the Google Reader API, such as FreshRSS. Running
    an import again adds only what is missing.
    """
    from fetcher.jobs.importing import files, parallel, servers
    from models.accounts import users
    from models.workflows.archive.writer import Writer

    if bool(file) == bool(url):
        raise click.UsageError("Give either a FILE or --from URL.")
    if bool(url) != bool(login):
        raise click.UsageError("--from and --login go together.")
    db = open_database()
    writer = Writer(db, users.with_email(db, email).id, keep_history, _progress())
    with ExitStack() as stack:
        if file is None:
            password = _password(password_stdin, login)
            stream = servers.records_at(db.settings, url or "", login or "", password)
        elif file.seekable():
            stream = files.records_in(file)
        else:
            shutil.copyfileobj(file, copy := stack.enter_context(TemporaryFile()))
            stream = files.records_in(copy)
        try:
            writer.write(parallel.cleaned(stream))
        except BaseException:
            if writer.report.feeds_added or writer.report.articles_added:
                _show(writer.report)
            raise
    _show(writer.report)


def _password(from_stdin: bool, login: str | None) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return str(click.prompt(f"Password of {login}", hide_input=True, err=True))


def _progress() -> Callable[["Report"], None]:
    shown_at = time.monotonic()

    def show(report: "Report") -> None:
        nonlocal shown_at
        articles = report.articles_added + report.articles_existing
        if articles and time.monotonic() - shown_at >= SECONDS_BETWEEN_LINES:
            shown_at, feeds = time.monotonic(), report.feeds_added + report.feeds_existing
            click.echo(f"So far: {feeds:,} feeds, {articles:,} articles", err=True)

    return show


def _show(report: "Report") -> None:
    for row in report.rejected:
        click.echo(f"Rejected {row.url!r}: {row.reason}", err=True)
    feeds = f"{report.feeds_added:,} added, {report.feeds_existing:,} existing"
    has_articles = report.articles_added or report.articles_existing
    click.echo(f"{'Feeds: ' if has_articles else ''}{feeds}, {report.feeds_rejected:,} rejected.")
    if has_articles:
        articles = f"{report.articles_added:,} added, {report.articles_existing:,} existing"
        click.echo(f"Articles: {articles}.")
    if report.feeds_completed:
        click.echo(f"Existing feeds that took missing settings: {report.feeds_completed:,}.")
    for reason, left in report.left_behind.items():
        click.echo(f"Left behind ({left.count:,}): {reason}", err=True)
        for example in left.examples:
            click.echo(textwrap.indent(example, "    "), err=True)
    for note in report.notes:
        click.echo(note, err=True)


@main.command()
@whose
@click.option("--all", "everything", is_flag=True, help="An archive of the whole account instead.")
@click.option("--with-secrets", is_flag=True, help="Keep passwords and tokens in the OPML.")
def export(email: str, everything: bool, with_secrets: bool) -> None:
    """Print a user's feeds as OPML.

    The OPML has no passwords, and no feeds whose address holds a token, unless you ask for them.
    The archive of --all is JSON Lines in gzip. It holds the secrets of feeds and webhooks.
    """
    from models.accounts import users
    from models.workflows.archive import export
    from models.workflows.following import opml

    if everything and sys.stdout.isatty():
        raise click.UsageError("The archive is no text. Send it to a file: > account.jsonl.gz")
    db = open_database()
    user_id = users.with_email(db, email).id
    if everything:
        for chunk in export.packed(db, user_id):
            click.echo(chunk, nl=False)
        return
    done = opml.export_feeds(db, user_id, with_secrets=with_secrets)
    click.echo(done.document.encode(), nl=False)
    for title in done.without_password:
        click.echo(f"Exported without its password: {title}", err=True)
    for title in done.left_out:
        click.echo(f"Left out, since its address holds a token: {title}", err=True)
    if done.without_password or done.left_out:
        click.echo("To move to another reader, add --with-secrets.", err=True)

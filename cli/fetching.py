import json
import logging
import sys
from datetime import datetime
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from cli import signals
from cli.group import main, open_database
from models.base import runtime

if TYPE_CHECKING:
    from fetcher.broker.node import Node
    from models.database import Database
    from models.workflows.attempts.recording import Recorded


@main.command()
@click.option(
    "--role",
    type=click.Choice(["both", "scheduler", "fetcher"]),
    default="both",
    show_default=True,
    help="With a broker: send due sources to it, fetch what it delivers, or both.",
)
def worker(role: str) -> None:
    """Keep the feeds fresh, until stopped."""
    work(open_database(), role)


def work(db: "Database", role: str = "both") -> None:
    """Run a worker in this process until a signal stops it."""
    from fetcher.worker.loop import Worker
    from models.base import telemetry

    if role != "both" and not db.settings.broker_url:
        raise click.ClickException(f"--role {role} needs a broker. Set FEEDLOOM_BROKER_URL.")
    runtime.freeze()
    running = _node(db, role) if db.settings.broker_url else Worker(db)
    signals.on_stop(running.stop)
    telemetry.info("worker_started", threads=db.settings.threads)
    running.run()
    telemetry.info("worker_stopped")


def _node(db: "Database", role: str) -> "Node":
    try:
        from fetcher.broker.node import Node
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"FEEDLOOM_BROKER_URL needs the `celery` extra, and {error.name} is missing."
            " In the checkout, run: .venv/bin/pip install -e '.[celery]'"
        ) from None
    return Node(db, role)


@main.command()
@click.option("--all", "everything", is_flag=True, help="Fetch every active feed, due or not.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def fetch(everything: bool, as_json: bool) -> None:
    """Fetch what is due, then exit."""
    from fetcher.worker.loop import Worker
    from models.sources.queue import next_due, schedule

    db = open_database(logging.WARNING)
    runtime.freeze()
    with db.write() as tx:
        if everything:
            schedule.make_due(tx)
        due_by, due = tx.now, next_due.count_due(tx, tx.now)
    summary: dict[str, Any] = dict.fromkeys(COUNTS, 0) | {"errors": []}
    hidden = not sys.stderr.isatty()
    with click.progressbar(
        length=due, label="Fetching", show_pos=True, file=sys.stderr, hidden=hidden
    ) as bar:

        def tally(done: "Recorded") -> None:
            _add(summary, done)
            bar.update(1)

        running = Worker(db, tally)
        signals.on_stop(running.stop)
        running.drain()
    click.echo(json.dumps(summary) if as_json else _in_words(summary))
    with db.read() as tx:
        if left := next_due.count_due(tx, due_by):
            click.echo(f"Still due, for the next run: {left:,}.", err=True)


COUNTS = ("processedCount", "successCount", "errorCount", "articlesAdded", "articlesSkipped")


def _add(summary: dict[str, Any], done: "Recorded") -> None:
    from models.base import urls

    log = done.log
    summary["processedCount"] += 1
    summary["errorCount" if log.error_code else "successCount"] += 1
    summary["articlesAdded"] += log.articles_added
    summary["articlesSkipped"] += log.articles_skipped
    if log.error_code:
        error = {"url": urls.for_admins(done.url), "error": log.error_message}
        summary["errors"].append({"sourceId": log.source_id, **error, "code": log.error_code})


def _in_words(summary: dict[str, Any]) -> str:
    totals = (
        "Feeds: {processedCount:,} tried, {successCount:,} worked, {errorCount:,} failed."
        " Articles: {articlesAdded:,} new, {articlesSkipped:,} known."
    )
    failures = [f"{error['url']}: {error['error']}" for error in summary["errors"]]
    return "\n".join([*failures, totals.format(**summary)])


@main.command()
@click.argument("file", type=click.File("rb"))
@click.option("--url", default="", help="Where the feed is served, for its relative links.")
@click.option("--content-type", default="", help="The Content-Type that it is served with.")
def parse(file: BinaryIO, url: str, content_type: str) -> None:
    """Print what would be stored of a feed file, as JSON."""
    from pydantic.alias_generators import to_camel

    from fetcher import parsing
    from fetcher.http import compression, failures
    from fetcher.polling import drafts
    from models.articles.drafts import EXTRAS
    from models.base import urls
    from models.base.settings import load_settings

    limit = load_settings().max_feed_bytes
    body = file.read(limit + 1)
    if len(body) <= limit and compression.is_gzip_file(body):
        try:
            body = compression.unzipped(body, limit)
        except ValueError:
            raise click.ClickException("The gzip file is damaged or cut off.") from None
    if len(body) > limit:
        raise click.ClickException(failures.too_large(limit).message)
    try:
        document = parsing.read_document(body, url and urls.normalise(url, "--url"), content_type)
    except parsing.ParseError as error:
        raise click.ClickException(str(error)) from None

    def camel(fields: dict[str, Any]) -> dict[str, Any]:
        return {to_camel(name): value for name, value in fields.items()}

    def printed(fields: dict[str, Any]) -> dict[str, Any]:
        """A draft holds its lists as they are stored."""
        lists = {name: json.loads(fields[name] or "[]", object_hook=camel) for name in EXTRAS}
        return camel(fields) | lists

    fresh = drafts.contents_of(document, 0, {}).fresh
    articles = [printed(draft.whole_fields) for draft in fresh.values()]
    feed = {"title": document.title, "siteUrl": document.site_url, "articles": articles}
    click.echo(json.dumps(feed, indent=2, ensure_ascii=False, default=datetime.isoformat).encode())

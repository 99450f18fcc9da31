"""The Celery app that both ends use."""

import ssl
from urllib.parse import parse_qsl, urlsplit

from celery import Celery

from models.base.settings import Settings

QUEUE = "feedloom"
TASK = "feedloom.fetch"


def celery_app(settings: Settings) -> Celery:
    app = Celery("feedloom", broker=settings.broker_url, set_as_current=False, fixups=[])
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,  # the scheduler recalls what it could not send
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        broker_transport_options={
            "socket_timeout": 5,  # Redis
            "socket_connect_timeout": 5,
            "wait_time_seconds": 2,  # SQS; a stop has to sit out the last poll
        },
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=10,  # the most that SQS gives in one call
    )
    url = urlsplit(settings.broker_url or "")
    # Left to itself, kombu would accept any certificate. The URL's own options still come first.
    if url.scheme == "rediss":
        checks = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
        app.conf.broker_use_ssl = checks | dict(parse_qsl(url.query))
    return app

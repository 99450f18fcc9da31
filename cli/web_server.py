"""gunicorn's settings, for `feedloom serve` and as `gunicorn --config python:cli.web_server`."""

from api.server import ORDINARY_THREADS
from api.shares import WAITING_ROOM
from models.base.settings import load_settings

SLOW_TRANSFERS = 128
MOST_ON_A_SMALL_PLAN = 2  # web processes, which with a worker then open 18 connections

_settings = load_settings()

worker_class = "cli.web_worker.Worker"
# Each is started when first needed, and all but the ordinary ones only wait.
threads = ORDINARY_THREADS + SLOW_TRANSFERS + WAITING_ROOM + _settings.max_streams
worker_connections = threads + 1000
limit_request_line = 8190  # the most that gunicorn can be set to, short of no limit
control_socket_disable = True
keepalive = 95  # Heroku's router may send a request on a connection that was idle for 90 s
# Where a host turns that log on. A path, query or referrer may hold a private feed's address.
access_log_format = "%(h)s %(m)s %({feedloom.route}e)s %(s)s %(M)sms"

# A Heroku-style host sets WEB_CONCURRENCY by its memory, whatever the database's plan allows.
if _settings.dyno and "database_connections" not in _settings.model_fields_set:
    workers = min(_settings.web_concurrency, MOST_ON_A_SMALL_PLAN)

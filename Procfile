release: python -m cli migrate
web: gunicorn wsgi:app --bind 0.0.0.0:$PORT --config python:cli.web_server --preload
worker: python -m cli worker

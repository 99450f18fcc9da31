release: python -m cli migrate
web: gunicorn wsgi:app --bind 0.0.0.0:$PORT --threads 8 --preload --no-control-socket
worker: python -m cli worker

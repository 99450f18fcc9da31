"""The entry point for gunicorn and other WSGI servers."""

from api.app import create_app
from models.base import runtime
from models.startup import open_database

runtime.collect_less_often()
_db = open_database()
_db.close()  # a server may fork now, and connections must not be shared
app = application = create_app(_db, is_one_of_many=True)
runtime.freeze()

from models.feature import Feature
from models.features.picture_cache import cache, tables

PICTURE_CACHE = Feature(
    tables=[tables.cached_pictures],
    purge=cache.purge_old,
    left_out={"cached_pictures": "The next server fetches them when they are looked at."},
)

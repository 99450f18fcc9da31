from models.feature import Feature
from models.features.discoveries import discoveries, tables

DISCOVERIES = Feature(
    tables=[tables.discoveries],
    purge=discoveries.purge_old,
    left_out={"discoveries": "A search for feeds is kept for a day."},
)

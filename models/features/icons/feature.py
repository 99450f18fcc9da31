from models.feature import Feature
from models.features.icons import icons, tables

ICONS = Feature(tables=[tables.icons], purge=icons.purge_unused)

from models.feature import Feature
from models.features.fever.tables import fever_items

FEVER = Feature(
    tables=[fever_items], left_out={"fever_items": "Apps start afresh on the next server."}
)

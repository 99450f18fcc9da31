from models.feature import Feature
from models.features.websub.tables import hub_subscriptions

WEBSUB = Feature(tables=[hub_subscriptions])

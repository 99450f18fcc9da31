"""The features, in the order in which their hooks run. `models.feature` describes the hooks."""

from models.features.digests.feature import DIGESTS, PREFERENCES, SCHEDULES
from models.features.discoveries.feature import DISCOVERIES
from models.features.fever.feature import FEVER
from models.features.full_text.feature import FULL_TEXT
from models.features.icons.feature import ICONS
from models.features.mail.feature import MAIL
from models.features.notes.feature import NOTES
from models.features.page_images.feature import PAGE_IMAGES
from models.features.picture_cache.feature import PICTURE_CACHE
from models.features.pictures.feature import PICTURES
from models.features.stories.feature import STORIES
from models.features.views.feature import VIEWS
from models.features.webhooks.feature import WEBHOOKS
from models.features.websub.feature import WEBSUB

FEATURES = (
    FULL_TEXT,  # says which articles wait for their text
    PAGE_IMAGES,
    PICTURES,
    PICTURE_CACHE,
    STORIES,  # reads the copies of stories that were read
    VIEWS,  # says which views the articles are in
    WEBHOOKS,
    NOTES,
    MAIL,
    DIGESTS,
    SCHEDULES,
    PREFERENCES,
    DISCOVERIES,
    FEVER,
    ICONS,
    WEBSUB,
)

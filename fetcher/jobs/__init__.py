"""Background work. Each kind of job is a module, with a line in this table."""

from fetcher.jobs import (
    discovery,
    full_text,
    icons,
    importing,
    older_pages,
    page_images,
    pictures,
    webhooks,
    websub,
)
from fetcher.jobs.digests import grouping, writing

KINDS = {
    "discovery": discovery.KIND,
    "full_text": full_text.KIND,
    "icon": icons.KIND,
    "import": importing.KIND,
    "older_page": older_pages.KIND,
    "page_image": page_images.KIND,
    "picture": pictures.KEPT,
    "picture_ahead": pictures.AHEAD,
    "picture_now": pictures.AWAITED,
    "summary": grouping.KIND,
    "summary_text": writing.KIND,
    "webhook": webhooks.KIND,
    "websub": websub.KIND,
}

"""Background work. Each kind of job is a module, with a line in this table."""

from fetcher.jobs import discovery, icons, page_images, summaries, webhooks

KINDS = {
    "discovery": discovery.KIND,
    "icon": icons.KIND,
    "page_image": page_images.KIND,
    "summary": summaries.KIND,
    "webhook": webhooks.KIND,
}

"""Background work. Each kind of job is a module, with a line in this table."""

from fetcher.jobs import page_images, summaries, webhooks

KINDS = {
    "page_image": page_images.KIND,
    "summary": summaries.KIND,
    "webhook": webhooks.KIND,
}

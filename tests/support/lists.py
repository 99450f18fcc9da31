"""Pages that have a list and no feed."""

SELECTORS = "selectors { item title link date content }"
DISCOVER = """mutation($url: String!, $kind: FeedKind, $selectors: SelectorsInput, $feedId: ID) {
    discover(url: $url, kind: $kind, selectors: $selectors, feedId: $feedId) { id } }"""
LOOK = f"""query($id: ID!) {{ discovery(id: $id) {{ status listKind isArticle
    candidates {{ {SELECTORS} items {{ title excerpt }} }} }} }}"""
POST = (
    '<article><h2><a href="/posts/{n}">{title}</a></h2><p>Number {n} has its words.</p></article>'
)


def news(titles, template=POST):
    """Return a page of posts, the newest first. The oldest is number 1."""
    posts = (template.format(n=len(titles) - n, title=title) for n, title in enumerate(titles))
    return f'<html><title>News</title><div class="posts">{"".join(posts)}</div></html>'.encode()


def reading_of(user, feed_id):
    """Return a feed's kind, and those of its selectors that are set."""
    feed = user(f"query($id: ID!) {{ feed(id: $id) {{ kind {SELECTORS} }} }}", id=feed_id)
    return feed["kind"], {name: path for name, path in (feed["selectors"] or {}).items() if path}

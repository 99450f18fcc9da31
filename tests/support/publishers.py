"""Feeds on several loopback hosts, for workers that space their requests and look up pages."""

from collections import Counter
from itertools import pairwise

from tests.support.origin import item, rss
from tests.support.workers import Held

PAGE = b'<html><head><meta property="og:image" content="/og.png"></head></html>'
SPACING = 3


class Publishers:
    """Each feed has one article, titled as its path, with a picture on its page."""

    def __init__(self, make_origin, hosts, feeds_each=1):
        self.origins = [make_origin(f"127.0.0.{n}") for n in range(2, 2 + hosts)]
        self.urls, self.titles = [], Counter()
        for origin in self.origins:
            for n in range(feeds_each):
                path = f"/{origin.host}/{n}"
                feed = rss(item(path, link=origin.put(f"{path}/page", PAGE)))
                self.urls.append(origin.put(path, feed))
                self.titles[path] += 1

    @property
    def feed_paths(self):
        """How often each feed was asked for."""
        paths = (path for origin in self.origins for path in origin.paths)
        return Counter(path for path in paths if path in self.titles)

    def hold(self, hosts):
        """Makes the first feed of so many hosts keep its requests waiting."""
        held = []
        for origin in self.origins[:hosts]:
            path = f"/{origin.host}/0"
            held.append(Held(origin.routes[path][2]))
            origin.put(path, held[-1])
        return held

    def have_reached(self, reader):
        """Whether every article is there, with its picture."""
        pictured = [one for one in reader.articles("imageUrl") if one["imageUrl"]]
        return len(pictured) >= len(self.urls)

    def assert_polite(self):
        gaps = [b.at - a.at for origin in self.origins for a, b in pairwise(origin.seen)]
        assert min(gaps) > SPACING - 0.1

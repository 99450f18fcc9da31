"""An article's web page, and pictures for it."""

import base64

PROSE = (
    "The harbour office measured the spring tide on Tuesday, and found it higher than any since the"
    " wall was built. Two boats were lifted onto the quay, and the barnacles on the old steps were"
    " under water for the first time in living memory. The council will meet to discuss the wall."
)
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAIAAAACCAIAAAD91JpzAAAAEElEQVR4nGNgaPgPRAwQCgAp7gX9w2YFsQAAAABJRU5ErkJggg=="
)


def web_page(article, head=""):
    return f"""<!doctype html><html><head><title>Tide</title>{head}</head><body>
        <nav><a href="/">Home</a></nav><article><h1>Tide</h1>{article}</article>
        <footer>Copyright</footer></body></html>""".encode()

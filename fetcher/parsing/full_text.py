"""The article on a web page. trafilatura finds it, and what that flattens is put back."""

import re
from html import escape

import trafilatura
from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from fetcher.parsing import articles, walls
from fetcher.parsing.errors import NoArticle
from fetcher.parsing.fields import urls
from fetcher.parsing.fields.bodies import Body
from fetcher.parsing.items import Item, Text
from fetcher.parsing.markup import embeds
from models.base.text.decoding import decode
from models.base.text.plain_text import text_of

CAPTIONS = "figcaption, .wp-caption-text, .caption"
# Captions, and the links that players become.
NOT_PROSE = re.compile(r'<figcaption\b.*?</figcaption>|<div><a href="([^"]*)"[^>]*>\1</a>', re.S)
STAND_IN = re.compile(r'<img src="[^"]*?(/stand-in-\d+\.png)"[^>]*>')
REPEATED = re.compile(r'(<img (src="[^"]*")[^>]*>)(?:\s|</?p>)*<img \2[^>]*>')  # by `noscript`
INLINE_PARENTS = {"p", "a", "i", "strong", "em", "b", "h1", "h2", "h3", "h4", "h5", "h6"}
BLOCKS = ("blockquote", "ol", "p", "pre", "table", "ul")
PLAYERS = ("youtube", "vimeo", "dailymotion", "soundcloud", "spotify", "bandcamp")
MEDIA = ", ".join(["audio", "img", "video", *(f"iframe[src*={name}]" for name in PLAYERS)])
# With less text than this, trafilatura gives up and returns all the page's words, without pictures.
FEWEST_CHARACTERS = 250


def extract(page: bytes, url: str, content_type: str, own_html: str) -> Body:
    """Sanitised. Its text is the running text, without captions. `own_html` is the feed's body."""
    media_type = content_type.partition(";")[0].strip().lower()
    if page.startswith(b"%PDF-") or media_type == "application/pdf":
        raise NoArticle("The link leads to a PDF, not a web page.")
    if media_type and not media_type.endswith(("html", "xml", "text/plain", "octet-stream")):
        raise NoArticle("The link leads to a file, not a web page.")
    source = decode(page, content_type)
    html = _article(tree := LexborHTMLParser(source), urls.base_of(url))
    text = text_of(NOT_PROSE.sub("", html))
    walls.check(source, tree, text)
    if not html:
        raise NoArticle("No article was found on the page.")
    return Body(_with_all_of(own_html, html), text)


def _with_all_of(own_html: str, html: str) -> str:
    """The reader must not end up with less than the feed gave."""
    own, found = LexborHTMLParser(own_html), LexborHTMLParser(html)
    had, has = (len(_squashed(text_of(body))) for body in (own_html, html))
    if has < had or (has < 2 * had and len(found.css("img")) < len(own.css("img"))):
        raise NoArticle("What the page has is shorter than what the feed gave.")
    lacking = ", ".join(tag for tag in ("audio", "img", "video") if not found.css_first(tag))
    return html + "".join(f"<p>{node.html}</p>" for node in (own.css(lacking) if lacking else ()))


def _article(page: LexborHTMLParser, url: str) -> str:
    declared = (node.attributes.get("href") or "" for node in page.css("base"))
    base = urls.first_url(declared, url) or url
    embeds.show_real_images(page)
    for link in page.css("a[href]"):
        link.attrs["href"] = urls.absolute(link.attributes["href"] or "", base) or ""
    for emoji in page.css("img.emoji, img.wp-smiley"):
        emoji.insert_before(emoji.attributes.get("alt") or "")
        emoji.remove(recursive=False)
    captions = _take_captions(page)
    originals = {
        (node.tag, _squashed(node.text())): node.html
        for node in page.css(", ".join(BLOCKS))
        if node.tag == "table" or not node.css_first(f"{MEDIA}, iframe")
    }
    media = _take_media(page, captions)
    found = trafilatura.extract(
        page.html or "",
        output_format="html",
        include_comments=False,
        include_formatting=True,
        include_images=True,
        include_links=True,
    )
    # As XML, since it nests elements in ways that an HTML parser would undo.
    parser = etree.XMLParser(huge_tree=True, resolve_entities=False)
    [root] = etree.fromstring(found or "<html><body/></html>", parser)
    if len(root) and root[0].tag == "h1":  # the title, which the article has already
        root.remove(root[0])
    is_brief = len("".join(root.itertext())) < FEWEST_CHARACTERS
    html = (is_brief and _marked_article(page)) or _restored(root, originals)
    html = STAND_IN.sub(lambda found: media.get(found[1], ""), html)
    html = REPEATED.sub(r"\1", html)
    item = Item(base, "", (), (Text(html, "html"),), (), (base,), (), (), (), ())
    return article.html if (article := articles.finish(item)) else ""


def _marked_article(page: LexborHTMLParser) -> str | None:
    """A comic or a few photographs, if the page marks one place as its content and it is short."""
    for selector in (".entry-content", "article", "main"):
        if len(nodes := page.css(selector)) == 1:
            marked = LexborHTMLParser(nodes[0].html or "")
            marked.strip_tags(["aside", "footer", "form", "h1", "header", "nav", "script", "style"])
            if marked.body and len(_squashed(marked.body.text())) < FEWEST_CHARACTERS:
                return marked.body.inner_html
    return None


def _take_captions(page: LexborHTMLParser) -> dict[str | None, str]:
    """Removes them, and returns them by the address of their picture."""
    captions: dict[str | None, str] = {}
    for caption in page.css(CAPTIONS):
        if (picture := _picture_of(caption)) and not caption.css_first("img"):
            captions.setdefault(picture.attributes.get("src"), caption.inner_html or "")
            caption.remove(recursive=False)
    return captions


def _picture_of(caption: LexborNode) -> LexborNode | None:
    parent = caption.parent
    is_figure = parent and (parent.tag == "figure" or len(parent.css("img")) == 1)
    return parent.css("img")[-1] if parent and is_figure and parent.css_first("img") else None


def _take_media(page: LexborHTMLParser, captions: dict[str | None, str]) -> dict[str, str]:
    """Swaps each for a plain picture, which trafilatura keeps. Returns them by its address."""
    media: dict[str, str] = {}
    for node in page.css(MEDIA):
        html, source = node.html or "", node.attributes.get("src")
        if node.tag == "img":
            alt = escape(node.attributes.get("alt") or "")
            sizes = (f' {k}="1"' for k in ("width", "height") if node.attributes.get(k) == "1")
            html = f'<img src="{escape(source or "")}" alt="{alt}"{"".join(sizes)}>'
            if source in captions:
                html = f"<figure>{html}<figcaption>{captions[source]}</figcaption></figure>"
        media[address := f"/stand-in-{len(media)}.png"] = html
        if (link := node.parent) and link.tag == "a" and not link.text(strip=True):
            link.unwrap()  # a link without words is dropped, with all that is in it
        if stand_in := LexborHTMLParser(f'<img src="{address}">').css_first("img"):
            node.insert_before(stand_in)
        node.remove(recursive=False)
    page.strip_tags(["source"])  # trafilatura would take one for a picture
    return media


def _restored(root: etree._Element, originals: dict[tuple[str | None, str], str | None]) -> str:
    """HTML with inline code, and with each block that kept all its text as the page had it."""
    pieces: list[str] = []
    for element in list(root.iter(*BLOCKS)):
        parent = element.getparent()
        is_inline = parent is not None and parent.tag in INLINE_PARENTS
        text = _squashed("".join(element.itertext()))
        original = originals.get((str(element.tag), text)) if text else None
        if element.tag == "pre" and (is_inline or not (original or "\n" in (element.text or ""))):
            element.tag = "code"
        elif original and (element.tag == "table" or element.find(".//img") is None):
            element.clear(keep_tail=True)
            element.tag = "slot"
            element.set("n", str(len(pieces)))
            pieces.append(original)
    written = etree.tostring(root, encoding="unicode", method="html")
    return re.sub(r'<slot n="(\d+)"></slot>', lambda slot: pieces[int(slot[1])], written)


def _squashed(text: str) -> str:
    return "".join(text.split())

"""The article on a web page. trafilatura finds it, and what that flattens is put back."""

import re
from collections.abc import Sequence
from html import escape
from itertools import pairwise
from typing import NamedTuple

import trafilatura
from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from fetcher.parsing import articles, walls
from fetcher.parsing.errors import NoArticle
from fetcher.parsing.fields import urls
from fetcher.parsing.fields.bodies import Body
from fetcher.parsing.items import Item, Text
from fetcher.parsing.markup.footnotes import PREFIX
from fetcher.parsing.whole import blocks, paging, pictures
from fetcher.parsing.whole.blocks import squashed
from models.base.text.decoding import decode
from models.base.text.plain_text import text_of

# Captions, readings, and the links that players become.
NOT_PROSE = re.compile(r'<(figcaption|rp|rt)\b.*?</\1>|<div><a href="([^"]*)"[^>]*>\2</a>', re.S)
STAND_IN = re.compile(r'<img src="[^"]*?(/stand-in-\d+\.png)"[^>]*>')
FOOTNOTE = re.compile(f' (?:id="|href="#){PREFIX}')
ANY_TAG, PLAIN_TAG = re.compile(r"<[^>]*>"), re.compile(r"</?[a-z][a-z\d-]*(?=[ />])")
PLAIN_ATTRIBUTE = re.compile(r'( (?!xml)[a-z][a-z\d-]*="[^"]*")| .[^=]*="[^"]*"')
PARTS = "p, h1, h2, figure, img"  # that a site may repeat on each of an article's pages
GOES_ON = "The article goes on at its site."
RUBY_SIGNS = {"ruby": ("⸦", "⸧"), "rt": ("⸠", "⸡")}
RUBY_TAGS = str.maketrans({"⸦": "<ruby>", "⸧": "</ruby>", "⸠": "<rt>", "⸡": "</rt>"})
INLINE_PARENTS = {"p", "a", "i", "strong", "em", "b", "h1", "h2", "h3", "h4", "h5", "h6"}
BLOCKS = ("blockquote", "ol", "p", "pre", "table", "ul")
PLAYERS = ("youtube", "vimeo", "dailymotion", "soundcloud", "spotify", "bandcamp")
MEDIA = ", ".join(["audio", "img", "svg", "video", *(f"iframe[src*={name}]" for name in PLAYERS)])
# With less text than this, trafilatura gives up and returns all the page's words, without pictures.
FEWEST_CHARACTERS = 250


class Page(NamedTuple):
    """What one page has of an article."""

    html: str  # sanitised
    text: str  # the running text, without captions
    title: str  # in a form that is the same on all of an article's pages
    next: paging.NextPage | None


def extract(
    page: bytes, url: str, content_type: str, selected: str | None = None, number: int = 1
) -> Page:
    """Read an article's `number`th page. `selected` is what the feed's selector matched on it."""
    media_type = content_type.partition(";")[0].strip().lower()
    if page.startswith(b"%PDF-") or media_type == "application/pdf":
        raise NoArticle("The link leads to a PDF, not a web page.")
    if media_type and not media_type.endswith(("html", "xml", "text/plain", "octet-stream")):
        raise NoArticle("The link leads to a file, not a web page.")
    if selected == "":
        raise NoArticle("The feed's content selector matches nothing on the page.")
    source = decode(page, content_type)
    tree = LexborHTMLParser(pictures.without_amp(source))
    declared = (node.attributes.get("href") or "" for node in tree.css("base"))
    base = urls.first_url(declared, urls.base_of(url)) or urls.base_of(url)
    title = paging.title_of(tree)
    following = paging.take_next(tree, urls.absolute(url, "") or base, base, number)
    found = _as_selected(selected) if selected else _guessed(tree, base)
    item = Item(base, "", (), (Text(found, "html"),), (), (base,), (), (), (), ())
    html = article.html if (article := articles.finish(item)) else ""
    walls.check(source, tree, text := _running_text(html))
    if not html and selected:
        raise NoArticle("What the feed's content selector matches has no text or pictures.")
    if not html:
        raise NoArticle("No article was found on the page.")
    return Page(html, text, title, following)


def joined(pages: Sequence[str], rest: str | None, own_html: str, is_selected: bool) -> Body:
    """Make one body of the pages' HTML. `rest` is the address of a page that was not read.

    The reader must not end up with less than `own_html`, the feed's body, unless they chose to.
    """
    html, seen = pages[0], set[tuple[str, ...]]()
    for number, (before, page) in enumerate(pairwise(pages), 2):
        seen.update(map(_content_of, LexborHTMLParser(before).css(PARTS)))
        tree = LexborHTMLParser(f"<body>{page}")
        for part in tree.css(PARTS):
            if _content_of(part) in seen:  # such as the summary that heads every page
                part.remove(recursive=False)
        more = (tree.body and tree.body.inner_html) or ""
        html += FOOTNOTE.sub(rf"\g<0>{number}-", more)
    text = _running_text(html)
    own, found = LexborHTMLParser(own_html), LexborHTMLParser(html)
    had, has = (len(squashed(text_of(body))) for body in (own_html, html))
    is_less = has < had or (has < 2 * had and len(found.css("img")) < len(own.css("img")))
    if is_less and not is_selected:
        raise NoArticle("What the page has is shorter than what the feed gave.")
    if rest:
        html += f'<p><a href="{escape(rest)}" rel="noopener noreferrer">{GOES_ON}</a></p>'
    lacking = ", ".join(tag for tag in ("audio", "img", "video") if not found.css_first(tag))
    html += "".join(f"<p>{node.html}</p>" for node in (own.css(lacking) if lacking else ()))
    return Body(html, text)


def _content_of(part: LexborNode) -> tuple[str, ...]:
    sources = (node.attributes.get("src") or "" for node in part.css("[src]"))
    return squashed(part.text()), *sources


def _running_text(html: str) -> str:
    return text_of(NOT_PROSE.sub("", html))


def _as_selected(html: str) -> str:
    pictures.make_plain(part := LexborHTMLParser(f"<body>{pictures.without_amp(html)}"))
    return (part.body and part.body.inner_html) or ""


def _guessed(page: LexborHTMLParser, base: str) -> str:
    for link in page.css("a[href]"):
        link.attrs["href"] = urls.absolute(link.attributes["href"] or "", base) or ""
    for emoji in page.css("img.emoji, img.wp-smiley"):
        emoji.insert_before(emoji.attributes.get("alt") or "")
        emoji.remove(recursive=False)
    blocks.drop_adverts(page)
    pictures.make_plain(page)
    has_ruby = _spell_out_ruby(page)
    captions = _take_captions(page)
    for copy in page.css("noscript img"):
        copy.remove(recursive=False)
    originals = {
        (node.tag, squashed(node.text())): node.html
        for node in page.css(", ".join(BLOCKS))
        if node.tag == "table" or not node.css_first(f"{MEDIA}, iframe")
    }
    media = _take_media(page, captions)
    root = _main_text(page)
    if blocks.join(whole := page.clone(), _words(root)):
        root = max(root, _main_text(whole), key=lambda found: len(_words(found)))
    is_brief = len(_words(root)) < FEWEST_CHARACTERS
    html = (is_brief and _marked_article(page)) or _restored(root, originals)
    html = STAND_IN.sub(lambda found: media.get(found[1], ""), html)
    return html.translate(RUBY_TAGS) if has_ruby else html


def _main_text(page: LexborHTMLParser) -> etree._Element:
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
    [root] = etree.fromstring(ANY_TAG.sub(_as_xml, found or "<html><body/></html>"), parser)
    if len(root) and root[0].tag == "h1":  # the title, which the article has already
        root.remove(root[0])
    return root


def _as_xml(tag: re.Match[str]) -> str:
    """Leave out a tag or an attribute whose name is fine in HTML but not in XML, like `@click`."""
    if not (start := PLAIN_TAG.match(tag[0])):
        return ""
    attributes = "".join(PLAIN_ATTRIBUTE.findall(tag[0]))
    return start[0] + attributes + ("/>" if tag[0].endswith("/>") else ">")


def _words(element: etree._Element) -> str:
    return "".join(element.itertext())


def _spell_out_ruby(page: LexborHTMLParser) -> bool:
    """Write the tags of readings as signs, which trafilatura keeps. Returns whether any were."""
    page.strip_tags(["rp"])
    for node in (found := page.css("ruby, ruby rt")):
        start, end = RUBY_SIGNS[node.tag or ""]
        node.insert_before(start)
        node.insert_after(end)
        node.unwrap()
    return bool(found)


def _marked_article(page: LexborHTMLParser) -> str | None:
    """A comic or a few photographs, if the page marks one place as its content and it is short."""
    for selector in (".entry-content", "article", "main"):
        if len(nodes := page.css(selector)) == 1:
            marked = LexborHTMLParser(nodes[0].html or "")
            marked.strip_tags(["aside", "footer", "form", "h1", "header", "nav", "script", "style"])
            if marked.body and len(squashed(marked.body.text())) < FEWEST_CHARACTERS:
                return marked.body.inner_html
    return None


def _take_captions(page: LexborHTMLParser) -> dict[str | None, str]:
    """Removes them, and returns them by the address of their picture."""
    captions: dict[str | None, str] = {}
    for caption in page.css(pictures.CAPTIONS):
        if (picture := _picture_of(caption)) and not caption.css_first("img"):
            captions.setdefault(_source_of(picture), caption.inner_html or "")
            caption.remove(recursive=False)
    return captions


def _picture_of(caption: LexborNode) -> LexborNode | None:
    if not (parent := caption.parent):
        return None
    shown = parent.css('img:not([src=""])') or parent.css("svg") or parent.css("img")
    return shown[-1] if shown and (parent.tag == "figure" or len(shown) == 1) else None


def _source_of(picture: LexborNode) -> str | None:
    return picture.html if picture.tag == "svg" else picture.attributes.get("src")


def _take_media(page: LexborHTMLParser, captions: dict[str | None, str]) -> dict[str, str]:
    """Swaps each for a plain picture, which trafilatura keeps. Returns them by its address."""
    media: dict[str, str] = {}
    for node in page.css(MEDIA):
        html, source = node.html or "", _source_of(node)
        if node.tag == "img":
            alt = escape(node.attributes.get("alt") or "")
            sizes = (f' {k}="1"' for k in ("width", "height") if node.attributes.get(k) == "1")
            html = f'<img src="{escape(source or "")}" alt="{alt}"{"".join(sizes)}>'
        if source and source in captions:
            html = f"<figure>{html}<figcaption>{captions[source]}</figcaption></figure>"
        media[address := f"/stand-in-{len(media)}.png"] = html
        if (link := node.parent) and link.tag == "a" and not link.text(strip=True):
            link.unwrap()  # a link without words is dropped, with all that is in it
        pictures.replace(node, f'<img src="{address}">')
    page.strip_tags(["source"])  # trafilatura would take one for a picture
    return media


def _restored(root: etree._Element, originals: dict[tuple[str | None, str], str | None]) -> str:
    """HTML with inline code, and with each block that kept all its text as the page had it."""
    pieces: list[str] = []
    for element in list(root.iter(*BLOCKS)):
        parent = element.getparent()
        is_inline = parent is not None and parent.tag in INLINE_PARENTS
        text = squashed(_words(element))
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

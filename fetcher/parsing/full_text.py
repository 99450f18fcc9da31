"""The article on a web page. trafilatura finds it, and what that flattens is put back."""

import re
from html import escape

import trafilatura
from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from fetcher.parsing.errors import NoArticle
from fetcher.parsing.fields import bodies, urls
from fetcher.parsing.fields.bodies import Body
from fetcher.parsing.items import Text
from fetcher.parsing.markup import embeds
from fetcher.parsing.markup.plain_text import text_of
from models.base.text.decoding import decode

# Past these lengths, a text that has such words is taken for an article that happens to use them.
LONGEST_TEASER, LONGEST_NOTICE = 1500, 4000
PAYWALL = re.compile(
    r"(?:subscribe|sign in|log in|sign up|register|become a \w+|upgrade)\b[^.]{0,40}"
    r"\bto (?:continue|keep reading|read|unlock)|already a (?:paid )?(?:subscriber|member)"
    r"|(?:for|to) (?:\w+ )?(?:subscribers|members) only|is for (?:pa\w+ )?(?:subscribers|members)"
    r"|subscribers?[- ]only|free articles?|réservée? aux abonnés|weiterlesen mit|abonnenten"
    r"|para suscriptores",
    re.IGNORECASE,
)
NOT_FREE = re.compile(r'"isAccessibleForFree"\s*:\s*"?false', re.IGNORECASE)
CONSENT = re.compile(
    r"\b(?:we|and our (?:\d+ )?partners) (?:use|store)[^.]{0,60}cookies|site uses cookies"
    r"|we value your privacy|before you continue|(?:accept|reject) all (?:cookies|or)"
    r"|wir (?:verwenden|nutzen) cookies|nous utilisons des cookies|utilizamos cookies",
    re.IGNORECASE,
)
NEEDS_BROWSER = re.compile(r"enable javascript|checking your browser|are (?:a )?human", re.I)
PICTURE_MARK = "#.png"  # trafilatura keeps only the pictures whose address looks like one
CAPTIONS = "figcaption, .wp-caption-text, .caption"
FIGCAPTION = re.compile(r"<figcaption\b.*?</figcaption>", re.DOTALL)
INLINE_PARENTS = {"p", "a", "i", "strong", "em", "b", "h1", "h2", "h3", "h4", "h5", "h6"}


def extract(page: bytes, url: str, content_type: str, own_text: str) -> Body:
    """Sanitised. Its text is the running text, without captions. `own_text` is the feed's."""
    media_type = content_type.partition(";")[0].strip().lower()
    if page.startswith(b"%PDF-") or media_type == "application/pdf":
        raise NoArticle("The link leads to a PDF, not a web page.")
    if media_type and not media_type.endswith(("html", "xml", "text/plain", "octet-stream")):
        raise NoArticle("The link leads to a file, not a web page.")
    source = decode(page, content_type)
    body = _article(LexborHTMLParser(source), urls.base_of(url))
    text = text_of(FIGCAPTION.sub("", body.html))
    if len(text) < LONGEST_TEASER and (PAYWALL.search(text) or NOT_FREE.search(source)):
        raise NoArticle("The page is behind a paywall.")
    if len(text) < LONGEST_NOTICE and CONSENT.search(text, 0, 400):
        raise NoArticle("The site asks for consent to cookies before it shows the page.")
    if len(text) < LONGEST_TEASER and NEEDS_BROWSER.search(text, 0, 400):
        raise NoArticle("The page shows its text only to a browser.")
    if not body.html:
        raise NoArticle("No article was found on the page.")
    if len(_squashed(body.text)) < len(_squashed(own_text)):
        raise NoArticle("What the page has is shorter than what the feed gave.")
    return Body(body.html, text)


def _article(page: LexborHTMLParser, url: str) -> Body:
    declared = (node.attributes.get("href") or "" for node in page.css("base"))
    base = urls.first_url(declared, url) or url
    embeds.show_real_images(page)
    for node in page.css("a[href], img[src]"):
        name = "href" if node.tag == "a" else "src"
        node.attrs[name] = urls.absolute(node.attributes[name] or "", base) or ""
    page.strip_tags(["source"])  # trafilatura would take one for the picture
    captions = _take_captions(page)
    originals = {(node.tag, _squashed(node.text())): node.html for node in page.css("pre, table")}
    for picture in page.css("img[src]"):
        if source := picture.attributes["src"]:
            picture.attrs["src"] = source + PICTURE_MARK
        if (link := picture.parent) and link.tag == "a" and not link.text(strip=True):
            link.unwrap()  # a link without words is dropped, with all that is in it
    found = trafilatura.extract(
        page.html or "",
        output_format="html",
        include_comments=False,
        include_formatting=True,
        include_images=True,
        include_links=True,
    )
    if not found:
        return Body("", "")
    # As XML, since it nests elements in ways that an HTML parser would undo.
    [root] = etree.fromstring(found, etree.XMLParser(huge_tree=True, resolve_entities=False))
    if len(root) and root[0].tag == "h1":  # the title, which the article has already
        root.remove(root[0])
    return bodies.body_of(Text(_restored(root, captions, originals), "html"), base)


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


def _restored(
    root: etree._Element,
    captions: dict[str | None, str],
    originals: dict[tuple[str | None, str], str | None],
) -> str:
    """HTML with captions, inline code, and code blocks and tables as the page had them."""
    pieces: list[str] = []
    for element in list(root.iter("img", "pre", "table")):
        parent, source = element.getparent(), element.get("src", "").removesuffix(PICTURE_MARK)
        is_inline = parent is not None and parent.tag in INLINE_PARENTS
        original = originals.get((str(element.tag), _squashed("".join(element.itertext()))))
        if element.tag == "img":
            original = f'<img src="{escape(source)}" alt="{escape(element.get("alt", ""))}">'
            if source in captions:
                original = f"<figure>{original}<figcaption>{captions[source]}</figcaption></figure>"
        elif element.tag == "pre" and (is_inline or not (original or "\n" in (element.text or ""))):
            element.tag, original = "code", None
        if original:
            element.clear(keep_tail=True)
            element.tag = "slot"
            element.set("n", str(len(pieces)))
            pieces.append(original)
    written = etree.tostring(root, encoding="unicode", method="html")
    return re.sub(r'<slot n="(\d+)"></slot>', lambda slot: pieces[int(slot[1])], written)


def _squashed(text: str) -> str:
    return "".join(text.split())

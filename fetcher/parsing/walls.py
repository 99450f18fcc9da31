"""Telling an article from what a site shows in its place."""

import re

from selectolax.lexbor import LexborHTMLParser

from fetcher.parsing.errors import NoArticle

# Past these lengths, a text that has such words is taken for an article that happens to use them.
LONGEST_TEASER, LONGEST_NOTICE = 1500, 4000
PAYWALL = re.compile(
    r"(?:subscribe|sign in|log in|sign up|register|become a \w+|upgrade)\b[^.]{0,40}"
    r"\bto (?:continue|keep reading|read(?! more \w)|unlock)"
    r"|already a (?:paid )?(?:subscriber|member)"
    r"|(?:for|to) (?:\w+ )?(?:subscribers|members) only|is for (?:pa\w+ )?(?:subscribers|members)"
    r"|subscribers?[- ]only|free articles?|réservée? aux abonnés|weiterlesen mit|abonnenten"
    r"|para suscriptores",
    re.IGNORECASE,
)
NOT_FREE = re.compile(r'"isAccessibleForFree"\s*:\s*"?false', re.IGNORECASE)
CUT_SHORT = ".gh-post-upgrade-cta, [data-testid=paywall]"  # Ghost and Substack, where a post stops
CONSENT = re.compile(
    r"\bwe (?:use|store) (?:\S+ ){0,2}cookies"
    r"|and our (?:\d+ )?partners (?:use|store)[^.]{0,60}cookies"
    r"|site uses cookies|we value your privacy|before you continue"
    r"|(?:accept|reject) all (?:cookies|or)|wir (?:verwenden|nutzen) cookies"
    r"|nous utilisons des cookies|utilizamos cookies",
    re.IGNORECASE,
)
NEEDS_BROWSER = re.compile(r"enable javascript|checking your browser|are (?:a )?human", re.I)


def check(source: str, page: LexborHTMLParser, text: str) -> None:
    """`text` is what was extracted, which as a rule lacks the notice that ends a teaser."""
    is_teaser, is_short = len(text) < LONGEST_TEASER, len(text) < LONGEST_NOTICE
    notices = (node.text(separator=" ", strip=True) for node in page.css("[class*=paywall]"))
    has_notice = (len(notice) < 600 and PAYWALL.search(notice) for notice in notices)
    is_marked_paid = is_short and NOT_FREE.search(source) and (is_teaser or any(has_notice))
    if page.css_first(CUT_SHORT) or (is_teaser and PAYWALL.search(text)) or is_marked_paid:
        raise NoArticle("The page is behind a paywall.")
    if page.css_first(".post-password-form") or (len(text) < 300 and page.css("[type=password]")):
        raise NoArticle("The page needs a sign-in.")
    if is_short and CONSENT.search(text, 0, 400):
        raise NoArticle("The site asks for consent to cookies before it shows the page.")
    if is_teaser and NEEDS_BROWSER.search(text, 0, 400):
        raise NoArticle("The page shows its text only to a browser.")

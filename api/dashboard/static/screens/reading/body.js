// An article's HTML as nodes. The server has sanitised it; still, only what is named here is copied.
import { directionBy, leaning } from "../../ui/direction.js";
import { NEW_TAB, h, set, webUrl } from "../../ui/dom.js";

const words = (text) => new Set(text.split(/\s+/));
const KEPT = words(`a abbr address audio b bdi bdo blockquote br caption cite code col colgroup dd del
  details dfn div dl dt em figcaption figure h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q rp rt ruby
  s samp small source span strike strong sub summary sup table tbody td tfoot th thead time tr tt u ul
  var video wbr math menclose mfrac mi mmultiscripts mn mo mover mpadded mprescripts mroot mrow ms
  mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover semantics`);
// The page has its own landmarks and top headings.
const RENAMED = new Map([
  ["h1", "h3"],
  ["h2", "h3"],
  ["h3", "h4"],
  ...[...words("article aside center fieldset footer header hgroup legend main nav section")].map((name) => [name, "div"]),
]);
const PLAIN = words("alt colspan datetime dir display height lang reversed rowspan scope start title type width");
const APP_LINK = /^(ed2k|ftp|gemini|geo|gopher|ircs?|magnet|mailto|matrix|sms|tel|xmpp):/i;
// In an <img>, even SVG can neither run nor load anything.
const INLINE_PICTURE = /^data:image\/(avif|gif|jpeg|png|svg\+xml|webp);base64,/;
const KEPT_PICTURE = /^(\/[\w.~-]+)*\/pictures\/\d+\/[\w-]+$/;
// The server starts an article's IDs with this, and the page starts none of its own so.
const OWN_ID = "in-article-";
const PLAYER = { controls: true, preload: "none" };
const SCROLLER = { tabindex: 0 };
const ADDED = { a: NEW_TAB, audio: PLAYER, video: PLAYER, img: { loading: "lazy" }, pre: SCROLLER, table: SCROLLER };
// Each takes its direction from most of its letters, unless the publisher gave one. Code has no say in that.
const BLOCKS = words("address bdi blockquote caption dd details div dl dt figcaption figure h3 h4 h5 h6 li ol p summary table td th ul");
const CODE = words("code kbd math pre samp");

// What it lets through goes only to DOMParser, whose documents neither run nor load anything.
const rules = { createHTML: (html) => html };
const policy = globalThis.trustedTypes?.createPolicy("article", rules) ?? rules;

export function articleNodes(html) {
  const parsed = new DOMParser().parseFromString(policy.createHTML(`<body>${html}`), "text/html");
  const fragment = new DocumentFragment();
  copyChildren(parsed.body, fragment);
  return fragment;
}

/** Returns the `leaning` of the text that it has copied. */
function copyChildren(from, to, hasDirection = false) {
  let lean = 0;
  for (const node of from.childNodes) {
    const name = RENAMED.get(node.localName) ?? node.localName;
    if (node.nodeType === Node.TEXT_NODE) {
      to.append(node.data);
      lean += leaning(node.data);
    } else if (KEPT.has(name)) {
      const element = emptyCopy(node, name);
      const isGiven = hasDirection || ["ltr", "rtl"].includes(element.dir);
      const own = copyChildren(node, element, isGiven && element.dir !== "auto");
      if (own && (element.dir === "auto" || (BLOCKS.has(name) && !isGiven))) element.dir = directionBy(own);
      if (!CODE.has(name)) lean += own;
      to.append(finished(element, name));
    }
  }
  return lean;
}

function emptyCopy(original, name) {
  const element = document.createElementNS(original.namespaceURI, name);
  const isFootnote = name === "a" && original.getAttribute("href")?.startsWith(`#${OWN_ID}`);
  set(element, isFootnote ? { onclick: jump } : (ADDED[name] ?? {}));
  for (const { name: key, value } of original.attributes) {
    // Left in place, a picture's address would be loaded at once. pictures.js takes it from here.
    const isPicture = key === (name === "img" ? "src" : "poster") && !INLINE_PICTURE.test(value);
    if (isSafe(name, key, value)) element.setAttribute(isPicture ? "data-picture" : key, value);
  }
  return element;
}

function finished(element, name) {
  if (name === "img") element.alt ||= "";
  if (name === "a" && element.href && !element.textContent.trim()) {
    set(element, { "aria-label": element.querySelector("img")?.alt || element.href });
  }
  // Firefox does not scroll a formula itself.
  return element.matches('math[display="block"]') ? h("span.formula", SCROLLER, element) : element;
}

function isSafe(name, key, value) {
  if (key === "id") return value.startsWith(OWN_ID);
  if (key === "href") return webUrl(value) || (name === "a" && (APP_LINK.test(value) || value.startsWith(`#${OWN_ID}`)));
  if (key === "src" || key === "poster") return webUrl(value) || KEPT_PICTURE.test(value) || (name === "img" && INLINE_PICTURE.test(value));
  return PLAIN.has(key);
}

/** Goes to a footnote or back. The address's hash is the router's, so it must not change. */
function jump(event) {
  event.preventDefault();
  const link = event.currentTarget;
  const target = document.getElementById(link.getAttribute("href").slice(1));
  if (!target) return;
  const folded = target.closest("details");
  if (folded) folded.open = true;
  if (!target.matches("a[href], [tabindex]")) target.tabIndex = -1;
  target.scrollIntoView({ block: "center" });
  target.focus({ preventScroll: true });
}

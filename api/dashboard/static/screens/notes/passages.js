// Between a note's quote and an article's text: what is selected, and where a quote stands.
import { h } from "../../ui/dom.js";

const BLOCKS = "blockquote, caption, dd, div, dt, figcaption, h3, h4, h5, h6, li, p, pre, summary, td, th";
// Quotes are compared without white space, as its amount depends on the markup.
const SOLID = /[^\s\p{Cc}]+/gu;

function descendants(root, whatToShow) {
  const walker = document.createTreeWalker(root, whatToShow);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

/** The part of the selection that is inside `prose`, as plain text with a line for each paragraph. */
export function selectedQuote(prose) {
  const selection = getSelection();
  if (!prose || selection.isCollapsed) return "";
  const range = selection.getRangeAt(0);
  let [quote, lastBlock] = ["", null];
  for (const node of descendants(prose, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT)) {
    if (!range.intersectsNode(node)) continue;
    if (node.localName === "br") quote += "\n";
    if (node.nodeType !== Node.TEXT_NODE) continue;
    const block = node.parentElement.closest(BLOCKS);
    const text = node.data.slice(node === range.startContainer ? range.startOffset : 0, node === range.endContainer ? range.endOffset : undefined);
    if (block !== lastBlock && !text.trim()) continue;
    if (block !== lastBlock) quote = `${quote.trimEnd()}\n`;
    quote += block.closest("pre") ? text : text.replace(/\s+/g, " ");
    lastBlock = block;
  }
  return quote.trim();
}

/** The text of `prose` without white space, and its `runs`: where each unbroken stretch comes from. */
function solidText(prose) {
  const runs = [];
  let text = "";
  for (const node of descendants(prose, NodeFilter.SHOW_TEXT)) {
    for (const { 0: run, index: offset } of node.data.matchAll(SOLID)) {
      runs.push({ node, offset, start: text.length, end: text.length + run.length });
      text += run;
    }
  }
  return { text, runs };
}

/** Each `[start, end]` at which the quote stands. Where it stands as whole words, only those places. */
function placesOf(quote, { text, runs }) {
  const wanted = quote.match(SOLID)?.join("");
  const places = [];
  for (let at = wanted ? text.indexOf(wanted) : -1; at >= 0; at = text.indexOf(wanted, at + wanted.length)) {
    places.push([at, at + wanted.length]);
  }
  if (places.length < 2) return places;
  const gaps = new Set(runs.map(({ end }) => end));
  const splitsWord = (at) => at > 0 && !gaps.has(at) && /^[\p{L}\p{N}]{2}$/u.test(text.slice(at - 1, at + 1));
  const whole = places.filter((place) => !place.some(splitsWord));
  return whole.length ? whole : places;
}

/** By text node, the `[from, to]` offsets of the characters that are flagged in `isMarked`. */
function stretchesOf(runs, isMarked) {
  const stretches = new Map();
  for (const { node, offset, start, end } of runs) {
    for (let at = start; at < end; at++) {
      if (!isMarked[at]) continue;
      if (!stretches.has(node)) stretches.set(node, []);
      const [inNode, position] = [stretches.get(node), offset + at - start];
      if (isMarked[at - 1] && inNode.length) inNode.at(-1)[1] = position + 1;
      else inNode.push([isMarked[at - 1] ? 0 : position, position + 1]);
      if (at === end - 1 && isMarked[end]) inNode.at(-1)[1] += node.data.slice(position + 1).search(/\S|$/);
    }
  }
  return stretches;
}

/** Marks the quotes in `prose`, in place of those marked before. Returns the quotes that it lacks. */
export function markPassages(prose, quotes) {
  for (const mark of prose.querySelectorAll("mark.passage")) mark.replaceWith(...mark.childNodes);
  if (!quotes.length) return [];
  prose.normalize();
  const solid = solidText(prose);
  const places = quotes.map((quote) => placesOf(quote, solid));
  const isMarked = new Uint8Array(solid.text.length);
  for (const [start, end] of places.flat()) isMarked.fill(1, start, end);
  for (const [node, stretches] of stretchesOf(solid.runs, isMarked)) {
    for (const [from, to] of stretches.reverse()) {
      const range = new Range();
      range.setStart(node, from);
      range.setEnd(node, to);
      range.surroundContents(h("mark.passage"));
    }
  }
  return quotes.filter((_, n) => !places[n].length);
}

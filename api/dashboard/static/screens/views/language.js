// The query language: a short guide to it, and a list of articles said in it.
import { h } from "../../ui/dom.js";

const QUOTES = /["“”„‟＂]/g;
const EXAMPLES = [
  [["spring tide", '"spring tide"'], "Both words; the phrase"],
  [["rust OR python"], "Either"],
  [["(tide OR surf) -neap"], "Groups; without a word"],
  [["migrat*"], "Any word that starts so"],
  [["title:", "author:", "category:", "link:"], "In that field"],
  [["feed:", "folder:", "tag:"], 'By name: feed:"Sea News"'],
  [["is:unread", "is:read", "is:starred"], "By your marks"],
  [["has:audio", "has:video", "has:image"], "By what it carries"],
  [["after:7d", "before:2026-03-01"], "By date"],
];

export function languageGuide() {
  return h("dl.language", { tabindex: 0 }, EXAMPLES.map(([typed, meaning]) => [h("dt", typed.map((text) => h("code", text))), h("dd", meaning)]));
}

/** One query for a search and the place that it was made in. */
export function asQuery({ q, folder, tag, show }, { feed, view }) {
  const named = Object.entries({ feed: feed?.title.replace(QUOTES, " "), folder, tag }).filter(([, name]) => name);
  const terms = [view?.query, ...named.map(([kind, name]) => `${kind}:${quoted(name)}`), show === "starred" && "is:starred", q].filter(Boolean);
  return terms.map((term) => (terms.length > 1 && /\bOR\b/.test(term) ? `(${term})` : term)).join(" ");
}

function quoted(name) {
  if (name.match(QUOTES)) throw new Error(`A query cannot name ${name}, as that has a quotation mark. Rename it first.`);
  return /^[\p{L}\p{N}/]+$/u.test(name) ? name : `"${name}"`;
}

/** The API starts its message with the name of the field. */
export function aboutQuery({ message }) {
  return message.replace(/^query /, "The query ");
}

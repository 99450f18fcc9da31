// The query language: a short guide to it, and a list of articles said in it.
import { library } from "../../state/library.js";
import { h } from "../../ui/dom.js";

const QUOTES = /["“”„‟＂]/g;
// Every spelling of OR, once full-width characters are made plain.
const EITHER = /\bOR\b|\|/;
const EXAMPLES = [
  [["spring tide", '"spring tide"'], "Both words; the phrase"],
  [["rust OR python"], "Either"],
  [["(tide OR surf) -neap"], "Groups; without a word"],
  [["migrat*"], "Any word that starts so"],
  [["title:", "author:", "category:", "link:"], "In that field"],
  [["feed:", "folder:", "tag:"], 'By name: feed:"Sea News"'],
  [["is:unread", "is:read", "is:starred", "has:note"], "By your marks"],
  [["has:audio", "has:video", "has:image"], "By what it carries"],
  [["after:7d", "before:2026-03-01"], "By date"],
];

export function languageGuide() {
  return h("dl.language", { tabindex: 0 }, EXAMPLES.map(([typed, meaning]) => [h("dt", typed.map((text) => h("code", text))), h("dd", meaning)]));
}

/** One query for a search and the place that it was made in. The search has to be a valid query by itself. */
export function asQuery({ q, folder, tag, show }, { feed, view }) {
  const scope = [feed && feedTerm(feed.title), folder && folderTerm(folder), tag && `tag:${quoted(tag)}`, show === "starred" && "is:starred"];
  const terms = [view?.query, ...scope, q].filter(Boolean);
  return terms.map((term) => (terms.length > 1 && EITHER.test(term.normalize("NFKC")) ? `(${term})` : term)).join(" ");
}

/** Punctuation does not count in a feed's name, but a star at its end would take in other feeds. */
function feedTerm(title) {
  const name = title.replace(QUOTES, " ").replace(/[\s*]+$/, "").trim();
  if (!name) throw new Error(`A query cannot name ${title}. Rename it first.`);
  return `feed:${quoted(name)}`;
}

function folderTerm(name) {
  const twin = library.folders.find((folder) => folder.name !== name && folder.name.toLowerCase() === name.toLowerCase());
  const other = name.endsWith("/*") ? name.slice(0, -2) : twin?.name;
  if (other) throw new Error(`A query cannot tell ${name} from ${other}. Rename one of them first.`);
  return `folder:${quoted(name)}`;
}

function quoted(name) {
  if (name.match(QUOTES)) throw new Error(`A query cannot name ${name}, as that has a quotation mark. Rename it first.`);
  return /^[\p{L}\p{N}/]+$/u.test(name) ? name : `"${name}"`;
}

/** The API starts its message with the name of the field. */
export function aboutQuery({ message }) {
  return message.replace(/^query /, "The query ");
}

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
  [["~tariffs"], "Its other forms too. A search does so unless the word is quoted"],
  [["/nvidia|arm/", "title:/^ask hn/"], "A pattern, anywhere in the text or the field"],
  [["title:", "author:", "category:", "link:"], "In that field"],
  [["feed:", "folder:", "tag:"], 'By name: feed:"Sea News"'],
  [["is:unread", "is:read", "is:starred", "has:note"], "By your marks"],
  [["has:audio", "has:video", "has:image"], "By what it carries"],
  [["after:7d", "before:2026-03-01"], "By date"],
];

export function languageGuide() {
  return h("dl.language", { tabindex: 0 }, EXAMPLES.map(([typed, meaning]) => [h("dt", typed.map((text) => h("code", text))), h("dd", meaning)]));
}

/** The language in which a search finds a word's other forms, besides English. */
export function searchLanguage() {
  return navigator.language.match(/^[a-z]{2}\b/)?.[0] ?? "en";
}

/** A search as a view has to say it, since a view finds a word's other forms only when asked. */
function withForms(q) {
  const words = q.replace(/["“”„‟＂].*?["“”„‟＂]|(?<![^\s(:-])\/\S.*?\/(?=[ims]*([\s)]|$))/g, " ").split(/[\s()]+/);
  if (!words.some((word) => /^-?(title:|category:)?\p{L}{3,}$/iu.test(word) && !/^(AND|NOT)$/.test(word))) return q;
  const language = searchLanguage().replace("en", "");
  return language || /[^\p{L}:]/u.test(q) ? `~${language}(${q})` : `~${q}`;
}

/** One query for a search and the place that it was made in. The search has to be a valid query by itself. */
export function asQuery({ q, folder, tag, show }, { feed, view }) {
  const scope = [feed && feedTerm(feed.title), folder && folderTerm(folder), tag && `tag:${quoted(tag)}`, show === "starred" && "is:starred"];
  const search = q && withForms(q);
  const terms = [view?.query, ...scope, search].filter(Boolean);
  const isOneTerm = (term) => (term === search && search !== q) || !EITHER.test(term.normalize("NFKC"));
  return terms.map((term) => (terms.length === 1 || isOneTerm(term) ? term : `(${term})`)).join(" ");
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

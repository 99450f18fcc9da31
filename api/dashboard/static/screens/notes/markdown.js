// Notes as a Markdown document, in which nothing that a user or a feed wrote can become markup.
import { webUrl } from "../../ui/dom.js";

function escaped(line) {
  return line
    .replace(/[\\`*_[\]<>#|~&$]/g, "\\$&")
    .replace(/^[-+=:]/, "\\$&")
    .replace(/^(\d+)([.)])/, "$1\\$2")
    .replace(/^[ \t]+/, (indent) => "&nbsp;".repeat(indent.length)); // or it could be code
}

/** A line that another follows ends in two spaces, which keeps the break. */
function lines(text) {
  const all = text.split(/\r\n?|\n/).map((line) => escaped(line.trimEnd()));
  return all.map((line, n) => (line && all[n + 1] ? `${line}  ` : line));
}

function inline(text) {
  return escaped(text.replace(/\s+/g, " ").trim());
}

function heading({ title, link }) {
  const address = webUrl(link)?.replace(/[\s<>\\]/g, encodeURIComponent).replace(/&(?=#?\w+;)/g, "\\&");
  return `## ${address ? `[${inline(title)}](<${address}>)` : inline(title)}`;
}

function noteBlocks({ quote, text }) {
  return [quote && lines(quote).map((line) => (line ? `> ${line}` : ">")).join("\n"), lines(text).join("\n")];
}

/** `articles` each have their `notes`. */
export function asMarkdown(articles) {
  const blocks = articles.flatMap((article) => [
    heading(article),
    article.feedTitle && `From ${inline(article.feedTitle)}`,
    ...article.notes.flatMap((note, n) => [n > 0 && "---", ...noteBlocks(note)]),
  ]);
  return `${["# Notes", ...blocks].filter(Boolean).join("\n\n")}\n`;
}

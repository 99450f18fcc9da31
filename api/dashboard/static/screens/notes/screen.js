// All of the user's notes, by article.
import { request } from "../../api/client.js";
import { link, setTitle } from "../../shell/router.js";
import { NOTE } from "../../state/library.js";
import { h } from "../../ui/dom.js";
import { saveFile } from "../../ui/files.js";
import { icon } from "../../ui/icons.js";
import { action } from "../../ui/notices.js";
import { blank, page, watched } from "../../ui/panels.js";
import { asMarkdown } from "./markdown.js";
import { noteRow } from "./row.js";

const PAGE = `query($after: String) { notes(first: 100, after: $after) {
  nodes { ${NOTE} article { id title: headline link feedTitle feed { id } } } pageInfo { hasNextPage endCursor } } }`;

/** The articles of the newest notes, the last noted first. Each has those `notes`, oldest first. */
async function notedArticles(mostPages, signal) {
  const articles = new Map();
  let pageInfo = { hasNextPage: true };
  for (let pages = 0; pages < mostPages && pageInfo.hasNextPage; pages++) {
    const { notes } = await request(PAGE, { after: pageInfo.endCursor }, { signal });
    for (const { article, ...note } of notes.nodes) {
      if (!articles.has(article.id)) articles.set(article.id, { ...article, notes: [] });
      articles.get(article.id).notes.unshift(note);
    }
    pageInfo = notes.pageInfo;
  }
  return { articles: [...articles.values()], hasMore: pageInfo.hasNextPage };
}

export function notes(signal) {
  let pages = 1;
  const exporter = h("button.button", { onclick: action(exportAll), hidden: true }, icon("export"), "Export as Markdown");
  const { element, redraw } = watched({ look: (current) => notedArticles(pages, current), draw }, signal);

  async function exportAll() {
    const { articles } = await notedArticles(Infinity, signal);
    saveFile("feedloom-notes.md", "text/markdown", asMarkdown(articles));
  }

  function showMore() {
    pages++;
    redraw();
  }

  function articleCard(article) {
    return h("section.card.notes",
      h("header",
        h("h2", { dir: "auto" }, h("a", { href: link("read", { show: "all", article: article.id }), "data-key": article.id }, article.title)),
        h("p.details", { dir: "auto" }, article.feedTitle),
      ),
      h("ul", article.notes.map((note) => noteRow(article, note, () => redraw()))),
    );
  }

  function draw({ articles, hasMore }) {
    exporter.hidden = !articles.length;
    if (!articles.length) return blank("note", "No notes yet", "Select a passage in an article to mark it, or write a note from its toolbar.");
    return [articles.map(articleCard), hasMore && h("div.buttons", h("button.button", { onclick: showMore, "data-key": "more" }, "Show more"))];
  }

  setTitle("Notes");
  return { element: page("Notes", exporter, element) };
}

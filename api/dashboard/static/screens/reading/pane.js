// The open article.
import { amended, link } from "../../shell/router.js";
import { library } from "../../state/library.js";
import { fill, h, setText } from "../../ui/dom.js";
import { feedIcon } from "../../ui/icons.js";
import { blank } from "../../ui/panels.js";
import { tagLabel } from "../../ui/tags.js";
import { toolbar } from "../../ui/toolbar.js";
import { dotted, fullDate, listed } from "../../ui/wording.js";
import { articleNotes } from "../notes/in_article.js";
import { ARTICLE_ACTIONS } from "./actions.js";
import { articleContents } from "./contents.js";
import { keepPlace } from "./place.js";

export function articlePane(article, reader, bodies, signal) {
  const { title, hasTitle, feed, feedTitle, author, publishedAt, createdAt, copies = [] } = article;
  const tags = h("p.tags");
  const arrival = Promise.withResolvers();
  let scrolled;
  const notes = articleNotes(article, (saved) => reader.take([{ id: article.id, notes: saved }]), signal);
  const isSaved = library.feeds.get(feed?.id)?.kind === "SAVED";
  const contents = articleContents(article, bodies, onLoaded, signal, isSaved);
  const tools = toolbar(ARTICLE_ACTIONS, { article, reader, contents, notes, isSaved });
  // Without a title, the heading would only repeat the first words of the text.
  const heading = h(hasTitle ? "h2" : "h2.spoken", { tabindex: -1, dir: "auto" }, title);
  const element = h("article.article", { "aria-label": title },
    h("div.toolbar", { role: "group", "aria-label": "Actions" }, tools.elements),
    h("div.scroller", { tabindex: 0 },
      h(heading.dir === "rtl" ? "div.sheet.rtl" : "div.sheet",
        feed && h("a.source", { href: link("read", { feed: feed.id }) }, feedIcon(feed), h("bdi.label", feed.title)),
        !feed && feedTitle && h("p.source", h("bdi.label", feedTitle), "(removed)"),
        heading,
        h("p.details", dotted(author && h("bdi", author), fullDate(publishedAt ?? createdAt))),
        copies.length > 0 && h("p.details.copies", "Also in ", listed(copies.map(copyLink))),
        tags,
        contents.elements,
        notes.list,
      ),
    ),
    notes.offer,
  );

  function onLoaded(prose, body) {
    if (isSaved && body && body.title !== article.title) {
      setText(heading, body.title); // which it has only once its page is read
      reader.take([{ id: article.id, title: body.title }]);
    }
    notes.showIn(prose);
    arrival.resolve();
  }

  function drawMarks() {
    tools.draw();
    fill(tags, article.tags.map((name) => h("a.tag", { href: link("read", { tag: name, show: "all" }), "data-key": name }, tagLabel(name))));
    notes.draw();
    contents.drawStar();
  }

  /** Once it is on the page. */
  function start(place) {
    drawMarks();
    heading.focus({ preventScroll: true });
    scrolled = keepPlace(element.querySelector(".scroller"), place, signal);
  }

  return { article, element, start, drawMarks, perform: tools.perform, arrived: arrival.promise, isLoading: contents.isLoading, scrolled: () => scrolled() };
}

function copyLink({ id, feedTitle }) {
  return h("a", { href: amended({ article: id }), "data-article": id }, h("bdi", feedTitle ?? "a removed feed"));
}

export function emptyPane() {
  const key = (name) => h("kbd", name);
  return blank("all", "Pick an article", ["Or move with ", key("j"), " and ", key("k"), ". Press ", key("?"), " for all keys."]);
}

// The open article.
import { amended, link } from "../../shell/router.js";
import { library } from "../../state/library.js";
import { NEW_TAB, fill, h, set, webUrl } from "../../ui/dom.js";
import { icon, iconButton, feedIcon } from "../../ui/icons.js";
import { action } from "../../ui/notices.js";
import { blank } from "../../ui/panels.js";
import { scrollWhenReady } from "../../ui/scrolling.js";
import { tagLabel } from "../../ui/tags.js";
import { dotted, fullDate, listed } from "../../ui/wording.js";
import { articleNotes } from "../notes/in_article.js";
import { deleteSavedPage } from "../saved/saving.js";
import { articleContents } from "./contents.js";

export function articlePane(article, reader, bodies, signal) {
  const { title, hasTitle, feed, feedTitle, author, publishedAt, createdAt, copies = [] } = article;
  const star = iconButton("star", "Star", { onclick: () => reader.toggle("starred") });
  const unread = iconButton("unread", "Keep unread", { onclick: () => reader.toggle("read") });
  const tags = h("p.tags");
  const arrival = Promise.withResolvers();
  let scrolled;
  const notes = articleNotes(article, (saved) => reader.take([{ id: article.id, notes: saved }]), signal);
  const isSaved = library.feeds.get(feed?.id)?.kind === "SAVED";
  const contents = articleContents(article, bodies, onLoaded, signal, isSaved);
  const fetchFullText = action(contents.fetchFullText);
  // Without a title, the heading would only repeat the first words of the text.
  const heading = h(hasTitle ? "h2" : "h2.spoken", { tabindex: -1, dir: "auto" }, title);
  const element = h("article.article", { "aria-label": title },
    h("div.toolbar",
      iconButton("back", "Back to the list", { onclick: () => reader.close() }),
      iconButton("up", "Previous article", { onclick: () => reader.step(-1), "data-repeats": true }),
      iconButton("down", "Next article", { onclick: () => reader.step(1), "data-repeats": true }),
      h("span.gap"),
      webUrl(article.link) && iconButton("fullText", "Fetch the full text", { onclick: fetchFullText }),
      unread,
      star,
      iconButton("tag", "Tag", { onclick: () => reader.tag() }),
      iconButton("note", "Write a note", { onclick: notes.write }),
      isSaved && iconButton("remove", "Delete the saved page", { onclick: () => deleteSavedPage(article) }),
      outward(article.commentLink, "comments", "Comments"),
      outward(article.link, "open", "Open the original"),
    ),
    h("div.scroller", { tabindex: 0 },
      h("div.sheet",
        feed && h("a.source", { href: link("read", { feed: feed.id }) }, feedIcon(feed), h("span.label", feed.title)),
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
      heading.textContent = body.title; // which it has only once its page is read
      reader.take([{ id: article.id, title: body.title }]);
    }
    notes.showIn(prose);
    arrival.resolve();
  }

  function drawMarks() {
    set(star, { "aria-pressed": article.starred });
    set(unread, { "aria-pressed": !article.read });
    fill(tags, article.tags.map((name) => h("a.tag", { href: link("read", { tag: name, show: "all" }), "data-key": name }, tagLabel(name))));
    notes.draw();
    contents.drawStar();
  }

  /** Once it is on the page. */
  function start(top) {
    drawMarks();
    heading.focus({ preventScroll: true });
    scrolled = scrollWhenReady(element.querySelector(".scroller"), top, signal);
  }

  return { article, element, start, drawMarks, fetchFullText, notes, arrived: arrival.promise, isLoading: contents.isLoading, scrolled: () => scrolled() };
}

function copyLink({ id, feedTitle }) {
  return h("a", { href: amended({ article: id }), "data-article": id }, h("bdi", feedTitle ?? "a removed feed"));
}

function outward(url, iconName, label) {
  return webUrl(url) && h("a.tool", { href: url, "aria-label": label, title: label, ...NEW_TAB }, icon(iconName));
}

export function emptyPane() {
  const key = (name) => h("kbd", name);
  return blank("all", "Pick an article", ["Or move with ", key("j"), " and ", key("k"), ". Press ", key("?"), " for all keys."]);
}

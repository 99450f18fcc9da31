// The open article.
import { link } from "../../shell/router.js";
import { NEW_TAB, h, set, webUrl } from "../../ui/dom.js";
import { icon, iconButton, monogram } from "../../ui/icons.js";
import { blank, loaded } from "../../ui/panels.js";
import { dotted, fullDate } from "../../ui/wording.js";
import { articleNodes } from "./body.js";
import { picture } from "./list.js";

export function articlePane(article, timeline, { close, step, toggle }) {
  const { title, feed, feedTitle, author, audioUrl, publishedAt, createdAt } = article;
  const star = iconButton("star", "Star", { onclick: () => toggle("starred") });
  const unread = iconButton("unread", "Keep unread", { onclick: () => toggle("read") });
  const heading = h("h2", { tabindex: -1, dir: "auto" }, title);
  const element = h("article.article", { "aria-label": title },
    h("div.toolbar",
      iconButton("back", "Back to the list", { onclick: close }),
      iconButton("up", "Previous article", { onclick: () => step(-1) }),
      iconButton("down", "Next article", { onclick: () => step(1) }),
      h("span.gap"),
      unread,
      star,
      outward(article.commentLink, "comments", "Comments"),
      outward(article.link, "open", "Open the original"),
    ),
    h("div.scroller", { tabindex: 0 },
      h("div.sheet",
        feed && h("a.source", { href: link("read", { feed: feed.id }) }, monogram(feed), h("span.label", feed.title)),
        !feed && feedTitle && h("p.source", h("bdi.label", feedTitle), "(removed)"),
        heading,
        h("p.details", dotted(author && h("bdi", author), fullDate(publishedAt ?? createdAt))),
        webUrl(audioUrl) && h("audio", { src: audioUrl, controls: true, preload: "none", "aria-label": "Episode" }),
        loaded(async () => prose(article, await timeline.bodyOf(article))).element,
      ),
    ),
  );

  function drawMarks() {
    set(star, { "aria-pressed": article.starred });
    set(unread, { "aria-pressed": !article.read });
  }

  return { article, element, heading, drawMarks };
}

function outward(url, iconName, label) {
  return webUrl(url) && h("a.tool", { href: url, "aria-label": label, title: label, ...NEW_TAB }, icon(iconName));
}

function prose(article, html) {
  const nodes = articleNodes(html ?? "");
  const original = webUrl(article.link) && h("a", { href: article.link, ...NEW_TAB }, "Read it on its site.");
  return h("div.prose", { dir: "auto" },
    !nodes.querySelector("img") && picture(article.imageUrl),
    html ? nodes : h("p.hint", html === undefined ? "This article is no longer kept. " : "The feed gives no text. ", original),
  );
}

export function emptyPane() {
  const key = (name) => h("kbd", name);
  return blank("all", "Pick an article", ["Or move with ", key("j"), " and ", key("k"), ". Press ", key("?"), " for all keys."]);
}

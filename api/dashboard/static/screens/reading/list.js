// A timeline's rows, with more of them as the end scrolls near.
import { amended } from "../../shell/router.js";
import { fill, h, set, webUrl } from "../../ui/dom.js";
import { icon, feedIcon } from "../../ui/icons.js";
import { isMoot } from "../../ui/notices.js";
import { failure, spinner } from "../../ui/panels.js";
import { tagLabel } from "../../ui/tags.js";
import { listed, when } from "../../ui/wording.js";
import { dateOf } from "./timeline.js";

const EXCERPT = 240;

export function articleList(timeline, { onLoaded, onBadQuery }) {
  const rows = new Map();
  const list = h("ol.rows", { "aria-label": "Articles" });
  const foot = h("div.list-foot", spinner());
  const element = h("div.scroller", list, foot);
  const nearEnd = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && loadMore(), {
    root: element,
    rootMargin: "600px",
  });
  timeline.signal.addEventListener("abort", () => nearEnd.disconnect());

  async function loadMore() {
    if (!timeline.hasMore) return;
    nearEnd.disconnect();
    try {
      await timeline.loadMore();
    } catch (error) {
      if (error.field === "query" && timeline.filter.query) onBadQuery(error, foot);
      else if (!isMoot(error)) fill(foot, failure(error, loadMore));
      return;
    }
    for (const article of timeline.articles.slice(rows.size)) {
      rows.set(article.id, row(article));
      list.append(h("li", rows.get(article.id)));
      drawMarks(article);
    }
    fill(foot, timeline.hasMore && spinner());
    if (timeline.hasMore) nearEnd.observe(foot);
    onLoaded(foot);
  }

  function drawMarks({ id, read, starred, tags }) {
    const shown = rows.get(id);
    if (!shown) return;
    shown.classList.toggle("read", read);
    shown.classList.toggle("starred", starred);
    shown.querySelector(".marks").textContent = [!read && "Unread.", starred && "Starred."].filter(Boolean).join(" ");
    fill(shown.querySelector(".row-tags"), tags.map((name) => h("span.tag", tagLabel(name))));
  }

  function select(id) {
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    if (!rows.has(id)) return;
    set(rows.get(id), { "aria-current": true });
    rows.get(id).scrollIntoView({ block: "nearest" });
  }

  return { element, loadMore, drawMarks, select, focus: (id) => rows.get(id)?.focus() };
}

function row(article) {
  const { id, title, hasTitle, description, feed, feedTitle, audioUrl, copies = [] } = article;
  return h("a.row", { href: amended({ article: id }) },
    h("span.row-title", { dir: "auto" }, title),
    h("span.spoken.marks"),
    h("span.row-source",
      feed && feedIcon(feed),
      h("span.label", { dir: "auto" }, feed?.title ?? feedTitle ?? "Removed feed"),
      audioUrl && icon("audio"),
      icon("star"),
      when(dateOf(article)),
    ),
    hasTitle && h("span.row-excerpt", { dir: "auto", "aria-hidden": true }, description.slice(0, EXCERPT)),
    copies.length > 0 && h("span.row-copies", icon("copies"), h("span.label", "also in ", feedsOf(copies))),
    h("span.row-tags"),
    picture(pictureOf(article)),
  );
}

function feedsOf(copies) {
  const names = copies.map(({ feedTitle }) => h("bdi", feedTitle ?? "a removed feed"));
  return listed(names.length > 2 ? [names[0], `${names.length - 1} more`] : names);
}

/** An episode with no picture has its feed's. */
export function pictureOf({ imageUrl, audioUrl, feed }) {
  return imageUrl ?? (audioUrl && feed?.imageUrl);
}

/** Leaves no gap if it does not load. */
export function picture(url) {
  return webUrl(url) && h("img.picture", { loading: "lazy", src: url, alt: "", onerror: ({ target }) => target.remove() });
}

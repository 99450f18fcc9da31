// What an empty list says.
import { amended, link } from "../../shell/router.js";
import { addFeed } from "../../shell/sidebar.js";
import { library } from "../../state/library.js";
import { h } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { action } from "../../ui/notices.js";
import { blank } from "../../ui/panels.js";

const importOpml = action(async () => (await import("../feeds/opml.js")).importOpml());

export function welcome() {
  return blank("feeds", "Welcome to Feedloom", "Follow a site by its address, or bring your feeds from another reader.",
    h("button.button.primary", { onclick: addFeed, "data-key": "first feed" }, icon("add"), "Add your first feed"),
    h("button.button", { onclick: importOpml, "data-key": "first import" }, icon("import"), "Import"),
  );
}

export function nothingToRead({ filter, feed, view }) {
  if (feed === null) return blank("search", "No such feed", "You do not follow it any more.");
  if (view === null) return blank("search", "No such view", "It has been removed.");
  if (filter.underFolder && library.feedCount !== null && !isFolder(filter.underFolder)) {
    return blank("search", "No such folder", "It has been renamed or removed, or its last feed has left.");
  }
  if (filter.query) return blank("search", "No matches", "Search takes whole words. End one with * to match all that start so.");
  if (filter.tag && filter.read !== false && !filter.starred) return blank("tag", "Nothing has this tag", "Open an article and press Tag.");
  if (filter.starred) return blank("star", "No stars yet", "A starred article is kept for good.");
  if (library.feedCount === 0) return welcome();
  if (feed?.status === "PENDING") return blank("refresh", "On its way", "This feed has not been fetched yet.");
  if (view && filter.read !== false) return blank("view", "Nothing matches yet", "Articles appear here once they do.");
  if (filter.read !== false) return blank("all", "No articles yet", "They appear here as they are fetched.");
  const all = h("a.button", { href: amended({ show: "all", article: null }) }, "Show all articles");
  return blank("check", "All caught up", "Nothing here is unread.", all);
}

function isFolder(wanted) {
  return library.folders.some(({ name, spellings }) => name === wanted || spellings.includes(wanted));
}

export function feedTrouble(feed) {
  const href = link("feeds", { status: "error", q: feed?.title });
  return feed?.error && h("p.trouble", feed.error.message, " ", h("a", { href }, "See its attempts"));
}

// What an empty list says.
import { amended } from "../../shell/router.js";
import { addFeed } from "../../shell/sidebar.js";
import { hasNoFeeds, isFolder, library, viewWithId } from "../../state/library.js";
import { h } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { action } from "../../ui/notices.js";
import { blank, spinner } from "../../ui/panels.js";

const importOpml = action(async () => (await import("../feeds/opml.js")).importOpml());

export function welcome() {
  return blank("feeds", "Welcome to Feedloom", "Follow a site by its address, or bring your feeds from another reader.",
    h("button.button.primary", { onclick: addFeed, "data-key": "first feed" }, icon("add"), "Add your first feed"),
    h("button.button", { onclick: importOpml, "data-key": "first import" }, icon("import"), "Import"),
  );
}

const SAYINGS = {
  unknown: spinner,
  noFeed: () => blank("search", "No such feed", "You do not follow it any more."),
  noView: () => blank("search", "No such view", "It has been removed."),
  noFolder: () => blank("search", "No such folder", "It has been renamed or removed, or its last feed has left."),
  noMatch: () => blank("search", "No matches", "Search takes whole words. End one with * to match all that start so."),
  noTagged: () => blank("tag", "Nothing has this tag", "Open an article and press Tag."),
  noStars: () => blank("star", "No stars yet", "A starred article is kept for good."),
  noFeeds: welcome,
  pending: () => blank("refresh", "On its way", "This feed has not been fetched yet."),
  emptyView: () => blank("view", "Nothing matches yet", "Articles appear here once they do."),
  noArticles: () => blank("all", "No articles yet", "They appear here as they are fetched."),
  caughtUp: () => blank("check", "All caught up", "Nothing here is unread.", h("a.button", { href: amended({ show: "all", article: null }) }, "Show all articles")),
};

/** The `name` of the reason that nothing matches a filter, and how to `draw` it. */
export function emptiness(filter) {
  const name = reason(filter);
  return { name, draw: SAYINGS[name] };
}

function reason({ feedIds, viewId, underFolder, query, tag, starred, read }) {
  const feed = library.feeds.get(feedIds?.[0]);
  if (!library.isLoaded) return "unknown";
  if (feedIds && !feed) return "noFeed";
  if (viewId && !viewWithId(viewId)) return "noView";
  if (underFolder && !isFolder(underFolder)) return "noFolder";
  if (query) return "noMatch";
  if (starred) return "noStars";
  if (tag && read !== false) return "noTagged";
  if (hasNoFeeds()) return "noFeeds";
  if (feed?.status === "PENDING") return "pending";
  if (read === false) return "caughtUp";
  return viewId ? "emptyView" : "noArticles";
}

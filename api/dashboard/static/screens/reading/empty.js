// What a list says when it is empty, or when what it was of has gone.
import { fetched } from "../../api/modules.js";
import { amended } from "../../shell/router.js";
import { addFeed } from "../../shell/sidebar.js";
import { hasNoFeeds, isFolder, isTag, library, viewWithId } from "../../state/library.js";
import { h } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { action } from "../../ui/notices.js";
import { blank, spinner } from "../../ui/panels.js";

const importOpml = action(async () => (await fetched(import("../feeds/opml.js"))).importOpml());

export function welcome() {
  return blank("feeds", "Welcome to Feedloom", "Follow a site by its address, or bring your feeds from another reader.",
    h("button.button.primary", { onclick: addFeed, "data-key": "first feed" }, icon("add"), "Add your first feed"),
    h("button.button", { onclick: importOpml, "data-key": "first import" }, icon("import"), "Import"),
  );
}

const GONE = {
  feed: ["No such feed", "You do not follow it any more."],
  view: ["No such view", "It has been removed."],
  folder: ["No such folder", "It has been renamed or removed, or its last feed has left."],
  tag: ["No such tag", "It has been renamed or removed, or no article has it any more."],
};

/** A title and a text, if the filter names a feed, view, folder or tag that the user does not have. */
export function whatIsGone({ feedIds, viewId, underFolder, tag }) {
  if (!library.isLoaded) return null;
  if (feedIds && !library.feeds.has(feedIds[0])) return GONE.feed;
  if (viewId && !viewWithId(viewId)) return GONE.view;
  if (underFolder && !isFolder(underFolder)) return GONE.folder;
  return tag && !isTag(tag) ? GONE.tag : null;
}

const SAYINGS = {
  unknown: spinner,
  noMatch: () => blank("search", "No matches", "Search takes whole words and their other forms. End one with * to match all that start so, or write /part/ to look inside words."),
  noStars: () => blank("star", "No stars yet", "A starred article is kept for good."),
  noFeeds: welcome,
  pending: () => blank("refresh", "On its way", "This feed has not been fetched yet."),
  emptyView: () => blank("view", "Nothing matches yet", "Articles appear here once they do."),
  noArticles: () => blank("all", "No articles yet", "They appear here as they are fetched."),
  caughtUp: () => blank("check", "All caught up", "Nothing here is unread.", h("a.button", { href: amended({ show: "all", article: null }) }, "Show all articles")),
};

/** The `name` of the reason that nothing matches a filter, and how to `draw` it. */
export function emptiness(filter) {
  const gone = whatIsGone(filter);
  if (gone) return { name: gone, draw: () => blank("search", ...gone) };
  const name = reason(filter);
  return { name, draw: SAYINGS[name] };
}

function reason({ feedIds, viewId, query, starred, read }) {
  const feed = library.feeds.get(feedIds?.[0]);
  if (!library.isLoaded) return "unknown";
  if (query) return "noMatch";
  if (starred) return "noStars";
  if (hasNoFeeds()) return "noFeeds";
  if (feed?.status === "PENDING") return "pending";
  if (read === false) return "caughtUp";
  return viewId ? "emptyView" : "noArticles";
}

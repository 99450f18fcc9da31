// The sidebar's places to read, in groups and folders that fold.
import { fetched } from "../api/modules.js";
import { folderTree, isFailing, library, viewWithId } from "../state/library.js";
import { toggle, toggled } from "../state/toggles.js";
import { fill, h, redrawer, spoken } from "../ui/dom.js";
import { feedIcon, icon, iconButton, sign } from "../ui/icons.js";
import { action } from "../ui/notices.js";
import { tally } from "../ui/wording.js";
import { link, viewLink } from "./router.js";

const FEEDS_AT_ONCE = 200;

const newView = action(async () => (await fetched(import("../screens/views/editor.js"))).newView());

/** Its `key` is the address that makes it the current one. */
export function place({ href, key = href, title }, picture, text, ...after) {
  return h("a.place", { href, title, "data-key": key }, picture, h("span.label", { dir: "auto" }, text), after);
}

export function tree(onDrawn, signal) {
  const element = h("div.tree", { onkeydown });
  /** `[element, the number now, what it counts, whether there may be more]`, so that a mark changes numbers and redraws nothing. */
  let counters = [];
  const redraw = redrawer(element);
  /** By folder, how many of its feeds are listed, once the user has asked for more. */
  const lengths = new Map();

  function counter(number, what = "unread", isPartial = () => false) {
    counters.push([h("span.count"), number, what, isPartial]);
    return counters.at(-1)[0];
  }

  function feedRow(feed) {
    const note = isFailing(feed) && sign("warning", "Failing");
    const unread = counter(() => library.feeds.get(feed.id)?.unreadCount);
    return h("li", place({ href: link("read", { feed: feed.id }) }, feedIcon(feed), feed.title, note, unread));
  }

  function feedRows({ name, feeds }) {
    const length = lengths.get(name) ?? FEEDS_AT_ONCE;
    const onclick = () => {
      lengths.set(name, 2 * length);
      draw();
    };
    const more = feeds.length > length && h("li", h("button.place.more", { onclick, "data-key": `more ${name}` }, "Show more"));
    return [feeds.slice(0, length).map(feedRow), more];
  }

  function folderRow(folder) {
    const { name, parent } = folder;
    const isOpen = toggled("folders").includes(name);
    const onclick = () => {
      toggle("folders", name);
      draw();
    };
    const opener = iconButton("right", `Feeds in ${name}`, { onclick, "aria-expanded": isOpen, "data-key": `open ${name}` });
    const ownPart = parent === null ? name : name.split("/").at(-1).trim();
    const unread = counter(() => library.folders.find((one) => one.name === name)?.unreadCount);
    const own = place({ href: link("read", { folder: name }), title: parent && name }, null, ownPart, unread);
    return h("li", h("div.folder", opener, own), isOpen && h("ul.inside", folder.folders.map(folderRow), feedRows(folder)));
  }

  function viewRow(view) {
    const address = { href: viewLink(view), key: link("read", { view: view.id }) };
    const warning = view.publishingProblem ? "Published, but not served" : view.names.some(({ isMissing }) => isMissing) && "Names a feed or folder that is gone";
    const note = warning ? sign("warning", warning) : view.publicUrl && sign("published", "Published");
    const unread = counter(() => viewWithId(view.id)?.unreadCount, "unread", () => viewWithId(view.id)?.isCountPartial);
    return h("li", place(address, icon(view.markRead ? "muted" : "view"), view.name, view.markRead && spoken("muted"), note, unread));
  }

  function tagRow({ name, articleCount }) {
    const address = { href: link("read", { tag: name, show: "all" }), key: link("read", { tag: name }) };
    return h("li", place(address, icon("tag"), name, counter(() => articleCount, "tagged")));
  }

  function group(title, rows, tool) {
    if (!tool && !rows.flat().some(Boolean)) return null;
    const isOpen = !toggled("groups").includes(title);
    const onclick = () => {
      toggle("groups", title);
      draw();
    };
    const opener = h("button", { onclick, "aria-expanded": isOpen, "data-key": `group ${title}` }, title, icon("right"));
    return [h("div.group", h("h2", opener), tool), isOpen && h("ul", rows)];
  }

  function rows() {
    const top = folderTree();
    counters = [];
    return [
      place({ href: link("today") }, icon("digest"), "Today"),
      place({ href: link("read") }, icon("unread"), "Unread", counter(() => library.unread)),
      place({ href: link("read", { show: "all" }) }, icon("all"), "All articles"),
      place({ href: link("read", { show: "starred" }) }, icon("star"), "Starred"),
      place({ href: link("notes") }, icon("note"), "Notes"),
      place({ href: link("recent") }, icon("recent"), "Recently read"),
      group("Views", library.views.map(viewRow), library.feeds.size > 0 && iconButton("add", "New view", { onclick: newView, "data-key": "new view" })),
      group("Tags", library.tags.map(tagRow)),
      group("Folders", top.folders.map(folderRow)),
      group("Feeds", feedRows(top)),
    ];
  }

  /** The rows stay, under the pointer and the focus, unless more than their counts has changed. */
  function draw() {
    const feeds = [...library.feeds.values()].map((feed) => [feed.id, feed.title, feed.iconUrl, feed.folders, isFailing(feed)]);
    const folders = library.folders.map(({ name }) => name);
    const views = library.views.map((view) => [view.id, view.name, view.markRead, view.publicUrl, view.publishingProblem, view.names]);
    redraw([feeds, folders, views, library.tags, toggled("folders"), toggled("groups"), [...lengths]], rows);
    drawCounts();
    onDrawn();
  }

  function drawCounts() {
    for (const [shown, count, what, isPartial] of counters) {
      const text = tally(count(), isPartial());
      if (shown.dataset.number === text) continue;
      shown.dataset.number = text;
      fill(shown, text !== "" && [text, spoken(` ${what}`)]);
    }
  }

  library.addEventListener("loaded", draw, { signal });
  library.addEventListener("counts", drawCounts, { signal });
  return { element, draw };
}

/** Up and down go from row to row. Right unfolds; left folds, or else goes to the folder above. */
function onkeydown(event) {
  const { key, target, currentTarget } = event;
  if (!key.startsWith("Arrow") || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const row = target.closest(".folder, .group") ?? target;
  const opener = row.querySelector("[aria-expanded]");
  const isOpen = opener?.getAttribute("aria-expanded") === "true";
  const stops = [...currentTarget.querySelectorAll(".place, .group h2 button")];
  const at = stops.findIndex((stop) => row.contains(stop));
  if (key === "ArrowUp" || key === "ArrowDown") stops[at + (key === "ArrowUp" ? -1 : 1)]?.focus();
  else if (opener && isOpen === (key === "ArrowLeft")) opener.click();
  else if (key === "ArrowLeft") row.closest(".inside")?.previousElementSibling.querySelector(".place").focus();
}

// The sidebar's places to read, in groups and folders that fold.
import { feedsIn, isComplete, library, loadMore } from "../state/library.js";
import { toggle, toggled } from "../state/toggles.js";
import { fill, h, spoken } from "../ui/dom.js";
import { feedIcon, icon, iconButton } from "../ui/icons.js";
import { action, complain } from "../ui/notices.js";
import { link } from "./router.js";

const newView = action(async () => (await import("../screens/views/editor.js")).newView());

/** A view that mutes has nothing unread to show. */
export function viewLink({ id, markRead }) {
  return link("read", { view: id, show: markRead && "all" });
}

/** Its `key` is the address that makes it the current one. */
export function place({ href, key = href, title }, picture, text, ...after) {
  return h("a.place", { href, title, "data-key": key }, picture, h("span.label", { dir: "auto" }, text), after);
}

export function tree(onDrawn, signal) {
  const element = h("div.tree", { onkeydown });
  /** `[element, the number now, what it counts]`, so that a mark changes numbers and redraws nothing. */
  let counters = [];
  let children;

  function counter(number, what = "unread") {
    counters.push([h("span.count"), number, what]);
    return counters.at(-1)[0];
  }

  function feedRow(feed) {
    const isFailing = !["OK", "PENDING"].includes(feed.status);
    const note = isFailing && h("span.failing", { title: "Failing" }, icon("warning"), spoken("failing"));
    return h("li", place({ href: link("read", { feed: feed.id }) }, feedIcon(feed), feed.title, note, counter(() => feed.unreadCount)));
  }

  function feedRows(folder) {
    const { feeds, more } = feedsIn(folder);
    const listed = folder === null && isComplete() ? feeds.filter((feed) => !feed.folders.length) : feeds;
    const onclick = action(() => loadMore(folder));
    return [listed.map(feedRow), more && h("li", h("button.place.more", { onclick, "data-key": `more ${folder}` }, "Show more"))];
  }

  function folderRows(parent) {
    return (children.get(parent) ?? []).map(folderRow);
  }

  function folderRow(folder) {
    const { name, parent, spellings } = folder;
    const isOpen = toggled("folders").includes(name);
    const onclick = () => {
      toggle("folders", name);
      for (const spelling of spellings) {
        const { feeds, more } = feedsIn(spelling);
        if (!isOpen && more && !feeds.length) loadMore(spelling).catch(complain);
      }
      draw();
    };
    const opener = iconButton("right", `Feeds in ${name}`, { onclick, "aria-expanded": isOpen, "data-key": `open ${name}` });
    const ownPart = parent === null ? name : name.split("/").at(-1).trim();
    const own = place({ href: link("read", { folder: name }), title: parent && name }, null, ownPart, counter(() => folder.unreadCount));
    return h("li", h("div.folder", opener, own), isOpen && h("ul.inside", folderRows(name), spellings.map(feedRows)));
  }

  function viewRow(view) {
    const address = { href: viewLink(view), key: link("read", { view: view.id }) };
    return h("li", place(address, icon(view.markRead ? "muted" : "view"), view.name, view.markRead && spoken("muted"), counter(() => view.unreadCount)));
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

  function draw() {
    counters = [];
    children = Map.groupBy(library.folders, ({ parent }) => parent);
    fill(element,
      place({ href: link("read") }, icon("unread"), "Unread", counter(() => library.unread)),
      place({ href: link("read", { show: "all" }) }, icon("all"), "All articles"),
      place({ href: link("read", { show: "starred" }) }, icon("star"), "Starred"),
      place({ href: link("digest") }, icon("digest"), "Digest"),
      group("Views", library.views.map(viewRow), library.feedCount > 0 && iconButton("add", "New view", { onclick: newView, "data-key": "new view" })),
      group("Tags", library.tags.map(tagRow)),
      group("Folders", folderRows(null)),
      group(isComplete() ? "Feeds" : "All feeds", feedRows(null)),
    );
    drawCounts();
    onDrawn();
  }

  function drawCounts() {
    for (const [shown, count, what] of counters) {
      const number = count();
      if (shown.dataset.number === String(number)) continue;
      shown.dataset.number = number;
      fill(shown, number > 0 && [number.toLocaleString(), spoken(` ${what}`)]);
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

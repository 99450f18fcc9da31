import { request } from "../api/client.js";
import { feedsIn, isComplete, library, loadMore } from "../state/library.js";
import { sendMarks } from "../state/marks.js";
import { session } from "../state/session.js";
import { fill, h, set, spoken } from "../ui/dom.js";
import { brand, icon, iconButton, feedIcon } from "../ui/icons.js";
import { action, complain } from "../ui/notices.js";
import { showKeys } from "./keys.js";
import { link, route } from "./router.js";

export const addFeed = action(async () => (await import("../screens/feeds/adding.js")).addFeed());

const signOut = action(async () => {
  await sendMarks();
  await request("mutation { logout }");
  location.replace("/");
});

export function sidebar(signal) {
  const opened = new Set();
  const tree = h("div.tree");
  /** `[element, the unread count now]`, so that a mark changes numbers and redraws nothing. */
  let counters = [];
  const element = h("nav.sidebar", { "aria-label": "Main" },
    h("div.sidebar-head", brand(), iconButton("add", "Add a feed", { onclick: addFeed })),
    tree,
    h("div.sidebar-foot",
      place(link("feeds"), icon("feeds"), "Manage feeds"),
      place(link("account"), icon("account"), "Account"),
      session.user.isAdmin && place(link("admin"), icon("admin"), "Admin"),
      h("div.signed-in",
        h("span.label", session.user.email),
        iconButton("keys", "Keyboard shortcuts", { onclick: showKeys }),
        iconButton("signOut", "Sign out", { onclick: signOut }),
      ),
    ),
  );

  function place(href, picture, text, unread, note) {
    const counter = unread && h("span.count");
    if (unread) counters.push([counter, unread]);
    return h("a.place", { href, "data-key": href }, picture, h("span.label", { dir: "auto" }, text), note, counter);
  }

  function feedRow(feed) {
    const isFailing = !["OK", "PENDING"].includes(feed.status);
    const note = isFailing && h("span.failing", { title: "Failing" }, icon("warning"), spoken("failing"));
    return h("li", place(link("read", { feed: feed.id }), feedIcon(feed), feed.title, () => feed.unreadCount, note));
  }

  function feedRows(folder) {
    const { feeds, more } = feedsIn(folder);
    const listed = folder === null && isComplete() ? feeds.filter((feed) => !feed.folders.length) : feeds;
    const onclick = action(() => loadMore(folder));
    return [listed.map(feedRow), more && h("li", h("button.place.more", { onclick, "data-key": `more ${folder}` }, "Show more"))];
  }

  function folderRow(folder) {
    const { name } = folder;
    const isOpen = opened.has(name);
    const onclick = () => {
      if (!opened.delete(name)) opened.add(name);
      const { feeds, more } = feedsIn(name);
      if (!isOpen && more && !feeds.length) loadMore(name).catch(complain);
      draw();
    };
    const toggle = iconButton("right", `Feeds in ${name}`, { onclick, "aria-expanded": isOpen, "data-key": `open ${name}` });
    const own = place(link("read", { folder: name }), null, name, () => folder.unreadCount);
    return h("li", h("div.folder", toggle, own), isOpen && h("ul.inside", feedRows(name)));
  }

  function draw() {
    counters = [];
    const group = (title, rows) => rows.flat().some(Boolean) && [h("h2", title), h("ul", rows)];
    fill(tree,
      place(link("read"), icon("unread"), "Unread", () => library.unread),
      place(link("read", { show: "all" }), icon("all"), "All articles"),
      place(link("read", { show: "starred" }), icon("star"), "Starred"),
      place(link("digest"), icon("digest"), "Digest"),
      group("Folders", library.folders.map(folderRow)),
      group(isComplete() ? "Feeds" : "All feeds", feedRows(null)),
    );
    drawCounts();
    drawCurrent();
  }

  function drawCounts() {
    for (const [counter, unread] of counters) {
      const number = String(unread());
      if (counter.dataset.number === number) continue;
      counter.dataset.number = number;
      fill(counter, unread() > 0 && [unread().toLocaleString(), spoken(" unread")]);
    }
  }

  function drawCurrent() {
    const { path, params: { feed, folder, show } } = route();
    const scope = feed || folder ? { feed, folder } : { show };
    const current = link(path, path === "read" ? scope : {});
    for (const one of element.querySelectorAll("a.place")) {
      set(one, { "aria-current": one.dataset.key === current ? "page" : null });
    }
  }

  library.addEventListener("loaded", draw, { signal });
  library.addEventListener("counts", drawCounts, { signal });
  addEventListener("hashchange", drawCurrent, { signal });
  draw();
  return element;
}

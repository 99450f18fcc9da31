// The user's feeds. Search, filter, order and page are all in the address.
import { onKeys } from "../../shell/keys.js";
import { amended, go, link, setTitle } from "../../shell/router.js";
import { library } from "../../state/library.js";
import { detailFeeds, sync } from "../../state/sync.js";
import { h, redrawer } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { afterTyping, blank, failure, page, searchBox, spinner, tabs } from "../../ui/panels.js";
import { pageTools } from "../../ui/toolbar.js";
import { welcome } from "../reading/empty.js";
import { addFeed } from "./adding.js";
import { PAGE, SORTS, chosen, wanted } from "./choosing.js";
import { addNewsletter } from "./newsletters.js";
import { importOpml, offerExports } from "./opml.js";
import { feedRow } from "./row.js";
import { selection } from "./selection.js";

export function feeds(signal) {
  const searchFor = (q) => q !== wanted().q && go(amended({ q, page: null }), { replace: true });
  const oninput = afterTyping(() => searchFor(search.input.value.trim()), signal);
  const search = searchBox("Search feeds", { oninput }, searchFor);
  const onchange = () => go(amended({ sort: order.value !== "name" && order.value, page: null }), { replace: true });
  const order = h("select", { "aria-label": "Order", onchange }, Object.entries(SORTS).map(([value, [text]]) => h("option", { value }, text)));
  const [filters, rows, foot] = [h("div"), h("ul", { onclick: keepRow }), h("div")];
  const [drawFilters, drawRows, drawFoot] = [filters, rows, foot].map(redrawer);
  const keptIds = new Set();
  const ticks = selection(rows, signal);
  const list = h("div.card.feeds", ticks.element, rows);

  /** A row whose button is pressed stays until the address changes, so that the user sees what came of it. */
  function keepRow({ target }) {
    if (target.closest("button")) keptIds.add(target.closest("[data-feed]").dataset.feed);
  }

  function draw() {
    const now = chosen(keptIds);
    const { matching, shown, number, totals } = now;
    list.hidden = !shown.length;
    drawFilters([totals, wanted()], () => statusTabs(totals, wanted().status));
    drawRows(shown, () => shown.map((feed) => feedRow(feed, ticks.tick(feed))));
    drawFoot([matching.length, wanted(), library.isLoaded || library.error?.message], () => (shown.length ? pager(number, matching.length) : none()));
    ticks.update(now);
    detailFeeds(shown.map(({ id }) => id));
  }

  function update() {
    keptIds.clear();
    if (document.activeElement !== search.input) search.input.value = wanted().q;
    order.value = wanted().sort;
    draw();
  }

  for (const name of ["loaded", "counts"]) library.addEventListener(name, draw, { signal });
  signal.addEventListener("abort", () => detailFeeds([]));
  onKeys({ "/": () => search.input.focus() }, signal);
  setTitle("Feeds");
  update();
  const tools = [
    pageTools([
      { label: "Save a page", icon: "fullText", run: () => go(link("save")) },
      { label: "Add newsletter", icon: "mail", run: addNewsletter },
      { label: "Import", icon: "import", run: importOpml },
      { label: "Export", icon: "export", run: offerExports },
    ]),
    h("button.button.primary", { onclick: addFeed }, icon("add"), "Add feed"),
  ];
  return { element: page("Feeds", tools, h("div.filters", search.element, order, filters), list, foot), update };
}

function none() {
  if (!library.isLoaded) return library.error ? failure(library.error, sync) : spinner();
  return library.feeds.size ? blank("search", "No feeds match", "Try another search or filter.") : welcome();
}

function statusTabs(totals, current) {
  return tabs("Status", totals.map(([name, total]) => [
    [name[0].toUpperCase() + name.slice(1), " ", h("span.count", total.toLocaleString())],
    amended({ status: name === "all" ? null : name, page: null }),
    name === current,
  ]));
}

function pager(number, total) {
  const [first, last] = [(number - 1) * PAGE + 1, Math.min(number * PAGE, total)];
  const turn = (text, to) => h("a.button", { href: amended({ page: to > 1 && to }), "data-key": text, "data-repeats": true }, text);
  return total > PAGE && h("nav.pager", { "aria-label": "Pages" },
    h("p.details", `${first.toLocaleString()}–${last.toLocaleString()} of ${total.toLocaleString()}`),
    number > 1 && turn("Previous", number - 1),
    last < total && turn("Next", number + 1),
  );
}

// The user's feeds. Search, filter and page are all in the address.
import { poll, successive } from "../../api/polling.js";
import { onKeys } from "../../shell/keys.js";
import { amended, go, route, setTitle } from "../../shell/router.js";
import { library } from "../../state/library.js";
import { sync } from "../../state/sync.js";
import { fill, h } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { afterTyping, blank, loaded, page, searchBox, tabs } from "../../ui/panels.js";
import { welcome } from "../reading/empty.js";
import { addFeed } from "./adding.js";
import { importOpml, offerExports } from "./opml.js";
import { PAGE, STATUSES, feedPages } from "./pages.js";
import { feedRow } from "./row.js";

export function feeds(signal) {
  const nextSignal = successive(signal);
  const searchFor = (q) => q !== wanted().q && go(amended({ q, page: null }), { replace: true });
  const oninput = afterTyping(() => searchFor(search.input.value.trim()), signal);
  const search = searchBox("Search feeds", { oninput }, searchFor);
  const filters = h("div");
  let pagesOf, loadPage;

  const { element: list, redraw } = loaded(async () => {
    const { q, status, number } = wanted();
    if (pagesOf !== `${status} ${q}`) [pagesOf, loadPage] = [`${status} ${q}`, feedPages(q, status)];
    if (document.activeElement !== search.input) search.input.value = q;
    const current = nextSignal();
    let shown = await loadPage(number, current);

    async function lookAgain() {
      const before = shown;
      shown = await loadPage(number, current);
      if (JSON.stringify(shown) !== JSON.stringify(before)) fill(list, drawn(shown));
      if (!isBusy(shown)) sync();
      return !isBusy(shown);
    }

    if (isBusy(shown)) poll(lookAgain, current, { first: 1500 });
    return drawn(shown);
  });

  function drawn(shown) {
    const { q, status } = wanted();
    fill(filters, statusTabs(shown.totals, status));
    if (shown.feeds.length) return [h("ul.card.feeds", shown.feeds.map(feedRow)), pager(shown, shown.totals[status].totalCount)];
    return q || status !== "all" ? blank("search", "No feeds match", "Try another search or filter.") : welcome();
  }

  library.addEventListener("edited", redraw, { signal });
  onKeys({ "/": () => search.input.focus() }, signal);
  setTitle("Feeds");
  const tools = [
    h("button.button", { onclick: importOpml }, icon("import"), "Import"),
    h("button.button", { onclick: offerExports }, icon("export"), "Export"),
    h("button.button.primary", { onclick: addFeed }, icon("add"), "Add feed"),
  ];
  const element = page("Feeds", tools, h("div.filters", search.element, filters), list);
  return { element, update: () => redraw().then(() => element.scrollIntoView()) };
}

function wanted() {
  const { q = "", status, page } = route().params;
  return { q, status: Object.hasOwn(STATUSES, status) ? status : "all", number: Math.max(1, parseInt(page) || 1) };
}

function isBusy({ feeds }) {
  return feeds.some(({ status, activity, paused }) => activity !== "IDLE" || (status === "PENDING" && !paused));
}

function statusTabs(totals, current) {
  return tabs("Status", Object.keys(STATUSES).map((name) => [
    [name[0].toUpperCase() + name.slice(1), " ", h("span.count", totals[name].totalCount.toLocaleString())],
    amended({ status: name === "all" ? null : name, page: null }),
    name === current,
  ]));
}

function pager({ number, feeds, hasNext }, total) {
  const first = (number - 1) * PAGE + 1;
  const turn = (text, to) => h("a.button", { href: amended({ page: to > 1 && to }), "data-key": text }, text);
  return h("nav.pager", { "aria-label": "Pages" },
    h("p.details", `${first.toLocaleString()}–${(first + feeds.length - 1).toLocaleString()} of ${total.toLocaleString()}`),
    number > 1 && turn("Previous", number - 1),
    hasNext && turn("Next", number + 1),
  );
}

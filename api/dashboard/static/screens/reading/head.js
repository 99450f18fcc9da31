// What stands above a list: its name, its tools, the search box, and any trouble with what it lists.
import { explained, request } from "../../api/client.js";
import { fetched } from "../../api/modules.js";
import { SHOWS, barButton, showLinks } from "../../shell/bar.js";
import { amended, go, link, route, setTitle } from "../../shell/router.js";
import { isFolder, isTag, library, viewWithId } from "../../state/library.js";
import { fill, h, redrawer, set, setText } from "../../ui/dom.js";
import { icon, iconButton } from "../../ui/icons.js";
import { action, notify } from "../../ui/notices.js";
import { tabs } from "../../ui/panels.js";
import { toolbar } from "../../ui/toolbar.js";
import { UNDO } from "../../ui/undo.js";
import { tally } from "../../ui/wording.js";
import { aboutQuery, asQuery } from "../views/language.js";
import { viewProblem } from "../views/names.js";
import { editTag } from "../views/tags.js";
import { whatIsGone } from "./empty.js";
import { querySearch } from "./search.js";

const TITLES = new Map([["all", "All articles"], ["starred", "Starred"]]);

const editFolder = async () => (await fetched(import("../feeds/folders.js"))).editFolder(route().params.folder);
const editView = async () => (await fetched(import("../views/editor.js"))).editView(route().params.view);

/** Its `bar` is what a phone shows at the foot. */
export function listHead({ refresh, markAllRead, showOptions }) {
  const heading = h("h1.label", { tabindex: -1 });
  const unread = h("span.count");
  const [shows, barShows, banner] = [h("div.shows"), h("div"), h("div.banner", { role: "status" })];
  const [drawShows, drawBarShows, drawBanner] = [shows, barShows, banner].map(redrawer);
  const tools = toolbar([
    UNDO,
    { label: "Edit this folder", icon: "edit", place: "wide", when: () => isFolder(route().params.folder), run: editFolder },
    { label: "Edit this view", icon: "edit", place: "wide", when: () => scope().view, run: editView },
    { label: "Edit this tag", icon: "edit", place: "wide", when: () => isTag(route().params.tag), run: () => editTag(route().params.tag) },
    { label: "Refresh", icon: "refresh", key: "r", place: "wide", run: refresh },
    { label: "Reading options", icon: "options", place: "wide", run: showOptions },
  ]);
  const allRead = [iconButton("checks", "Mark all read", { class: "tool wide", onclick: markAllRead }), barButton("checks", "Mark all read", { onclick: markAllRead })];
  const toSearch = iconButton("search", "Search", { class: "tool to-search", "aria-expanded": false, onclick: toggleSearch });
  const search = querySearch({
    onsearch: searchFor,
    onclear: () => route().params.q && searchFor(""),
    onsave: action(saveAsView),
    onleave: () => heading.focus(),
  });

  function searchFor(q) {
    // Whoever searches is mostly after something that they have read. `from` is the way back to Unread.
    const { show, from, q: before } = route().params;
    if (q) go(amended({ q, article: null, ...(!show && !before && { show: "all", from: "unread" }) }));
    else go(amended({ q, article: null, from: null, show: from ? null : show }));
    if (q) heading.focus(); // frees the keys, and puts a phone's keyboard away
  }

  /** A phone shows the search box only while it is in use. */
  function showSearch(isShown) {
    head.classList.toggle("searching", isShown);
    set(toSearch, { "aria-expanded": isShown });
    fill(toSearch, icon(isShown ? "close" : "search"));
  }

  function focusSearch() {
    showSearch(true);
    search.input.focus();
    search.input.select();
  }

  function toggleSearch() {
    if (!head.matches(".searching")) return focusSearch();
    search.input.value = "";
    showSearch(false);
    if (route().params.q) searchFor("");
  }

  /** Shows the search of another address. */
  function takeSearch(q = "") {
    search.input.value = q;
    showSearch(Boolean(q) || document.activeElement === search.input);
  }

  function draw({ articles, filter }) {
    const { article, from, ...params } = route().params;
    const { feed, view } = scope();
    const name = (params.feed && (feed?.title ?? "Feed")) || (params.view && (view?.name ?? "View"));
    setText(heading, name || params.tag || params.folder || (TITLES.get(params.show) ?? "Unread"));
    setTitle(heading.textContent);
    drawCount();
    const gone = articles.length > 0 && whatIsGone(filter); // an empty list says so itself
    for (const button of allRead) button.disabled = !articles.length || Boolean(gone);
    tools.draw();
    drawBarShows(params, () => showLinks(params));
    drawShows(params, () => tabs("Show", SHOWS.map(([show, text]) => [text, link("read", { ...params, show }), show === params.show])));
    const problem = gone ? gone.join(". ") : view && viewProblem(view);
    drawBanner([problem, feed?.error], () => (problem ? h("p.trouble", problem) : feed?.error && trouble(feed)));
  }

  /** A phone has no sidebar in sight to give this number. */
  function drawCount() {
    const { feed, view, folder, tag, q, show } = route().params;
    const counted = feed ? scope().feed : view ? scope().view : library.folders.find(({ name }) => name === folder);
    const number = tally(feed || view || folder ? counted?.unreadCount : library.unread, counted?.isCountPartial);
    unread.textContent = number && !(tag || q || show === "starred") ? `${number}${heading.textContent === "Unread" ? "" : " unread"}` : "";
  }

  const buttons = h("div.buttons", toSearch, tools.elements.toSpliced(-2, 0, allRead[0]));
  const head = h("header.list-head", h("div.list-title", heading, unread, buttons), h("div.list-filters", search.elements, shows, search.save));
  return { elements: [head, banner], bar: [barShows, allRead[1]], heading, showProblem: search.showProblem, takeSearch, focusSearch, draw, drawCount };
}

function scope() {
  const { feed, view } = route().params;
  return { feed: library.feeds.get(feed), view: viewWithId(view) };
}

function trouble({ title, error }) {
  return h("p.trouble", explained(error), " ", h("a", { href: link("feeds", { status: "error", q: title }) }, "See its attempts"));
}

async function saveAsView(q) {
  const [{ params }, { feed, view }] = [route(), scope()];
  if ((params.feed && !feed) || (params.view && !view)) return notify("This list has not loaded, so it cannot be saved yet.");
  const query = asQuery({ ...params, q }, { feed, view });
  // Inside brackets, the unreadable `a) OR (b` would pass, and reach beyond the list.
  if (query !== q) await request("query($q: String) { articles(filter: { query: $q, ids: [] }) { totalCount } }", { q }, { waits: false }).catch(refuse);
  (await fetched(import("../views/editor.js"))).newView(query, { viewId: view?.id, feedId: feed?.id });
}

function refuse(error) {
  throw Object.assign(error, { message: aboutQuery(error) });
}

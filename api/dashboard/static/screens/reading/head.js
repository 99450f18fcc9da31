// What stands above a list: its name, its tools, the search box, and any trouble with what it lists.
import { explained, request } from "../../api/client.js";
import { fetched } from "../../api/modules.js";
import { amended, go, link, route, setTitle } from "../../shell/router.js";
import { isFolder, isTag, library, viewWithId } from "../../state/library.js";
import { h, redrawer } from "../../ui/dom.js";
import { iconButton } from "../../ui/icons.js";
import { action, notify } from "../../ui/notices.js";
import { tabs } from "../../ui/panels.js";
import { aboutQuery, asQuery } from "../views/language.js";
import { editTag } from "../views/tags.js";
import { whatIsGone } from "./empty.js";
import { querySearch } from "./search.js";

const SHOWS = [[undefined, "Unread"], ["all", "All"], ["starred", "Starred"]];
const TITLES = new Map([["all", "All articles"], ["starred", "Starred"]]);

const editFolder = action(async () => (await fetched(import("../feeds/folders.js"))).editFolder(route().params.folder));
const editView = action(async () => (await fetched(import("../views/editor.js"))).editView(route().params.view));

export function listHead({ refresh, markAllRead, showOptions }) {
  const heading = h("h1.label", { tabindex: -1, dir: "auto" });
  const [tools, shows, banner] = [h("div.buttons"), h("div.shows"), h("div.banner", { role: "status" })];
  const [drawTools, drawShows, drawBanner] = [tools, shows, banner].map(redrawer);
  const allRead = iconButton("checks", "Mark all read", { onclick: markAllRead });
  const always = [iconButton("refresh", "Refresh", { onclick: refresh }), allRead, iconButton("options", "Reading options", { onclick: showOptions })];
  const search = querySearch({
    onsearch: searchFor,
    onclear: () => route().params.q && searchFor(""),
    onsave: action(saveAsView),
    onleave: () => heading.focus(),
  });

  function searchFor(q) {
    // Whoever searches is mostly after something that they have read.
    const { show = q && "all" } = route().params;
    go(amended({ q, show, article: null }));
    if (q) heading.focus(); // frees the keys, and puts a phone's keyboard away
  }

  function draw({ articles, filter }) {
    const { article, ...params } = route().params;
    const { feed, view } = scope();
    const name = (params.feed && (feed?.title ?? "Feed")) || (params.view && (view?.name ?? "View"));
    heading.textContent = name || params.tag || params.folder || (TITLES.get(params.show) ?? "Unread");
    setTitle(heading.textContent);
    const gone = articles.length > 0 && whatIsGone(filter); // an empty list says so itself
    allRead.disabled = !articles.length || Boolean(gone);
    const [hasFolder, hasTag] = [isFolder(params.folder), isTag(params.tag)];
    drawTools([params, Boolean(view), hasFolder, hasTag], () => [
      hasFolder && iconButton("edit", "Edit this folder", { onclick: editFolder, "data-key": "folder" }),
      view && iconButton("edit", "Edit this view", { onclick: editView, "data-key": "view" }),
      hasTag && iconButton("edit", "Edit this tag", { onclick: () => editTag(params.tag), "data-key": "tag" }),
      always,
    ]);
    drawShows(params, () => tabs("Show", SHOWS.map(([show, text]) => [text, link("read", { ...params, show }), show === params.show])));
    const problem = gone ? gone.join(". ") : view?.publishingProblem && `This view's public feed answers with an error. ${view.publishingProblem}`;
    drawBanner([problem, feed?.error], () => (problem ? h("p.trouble", problem) : feed?.error && trouble(feed)));
  }

  const head = h("header.list-head", h("div.list-title", heading, tools), h("div.list-filters", search.elements, shows, search.save));
  return { elements: [head, banner], heading, search, draw };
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
